#pragma once

#include <llvm/ADT/SmallVector.h>

#include <optional>
#include <string_view>

#include "analyzer/analysis/state/one_of.h"
#include "analyzer/analysis/state/scalar.h"
#include "analyzer/analysis/state/tensor.h"

namespace trainlint::analysis {

/// The cells that an lvalue may denote.
using Place = llvm::SmallVector<CellId, 4>;
/// As many as fit in a Value anyway, since copying a longer set allocates.
using ObjectIds = llvm::SmallVector<ObjectId, 10>;

struct Unknown {
  bool operator==(const Unknown&) const = default;
};

/// A null pointer, an empty optional or holder, or an undefined tensor.
struct Null {
  bool operator==(const Null&) const = default;
};

struct Text {
  std::optional<std::string_view> constant;
  bool operator==(const Text&) const = default;
};

/// The objects that a variable may hold or point to.
struct Objects {
  ObjectIds ids;
  bool operator==(const Objects&) const = default;
};

/// How many objects or places one value may stand for. Calls go to each, so it bounds their cost.
inline constexpr size_t kMostAlternatives = 32;

/// An iterator, or a pointer to anything but an object.
struct Pointer {
  Place target;
  Rarity is_found;      ///< For the result of `find`: of its being anything but the end.
  CellId searched = 0;  ///< For the result of `find`: what stands for the container's keys.
  ObjectId buffer = 0;  ///< The vector, array or image that it points into.
  AccessId access = 0;  ///< The `data_ptr` or accessor that gave it, if it points into a tensor.
  bool operator==(const Pointer&) const = default;
};

/// A `cv::Mat`. Copies of it share their pixels.
struct Image {
  uint8_t channels = 0;  ///< 0 if unknown.
  Element element;
  ObjectId pixels = 0;  ///< Stands for the memory, if the matrix allocated it.
  AccessId access = 0;  ///< Set if it shows a tensor's memory.
  bool operator==(const Image&) const = default;
};

/// What the host has given the GPU, and when it last waited.
struct Queue {
  Tick launch = 0;
  Tick heavy_launch = 0;  ///< A layer, a backward pass, a weight update or a custom kernel.
  Tick wait = 0;
  unsigned launches_since_wait = 0;
  OpId launch_op = 0;
  OpId wait_op = 0;
  OpId drain_op = 0;       ///< The last wait that found heavy work pending.
  ScopeId paced_loop = 0;  ///< The last finished loop whose every pass waited.

  [[nodiscard]] bool is_pending() const { return launch > wait; }
  bool operator==(const Queue&) const = default;
};

/// What the analysis knows of a C++ value. Pointers, optionals and holders are looked through.
class Value
    : public OneOf<Unknown, Null, Scalar, Text, Options, Tensor, Objects, Pointer, Image, Queue> {
 public:
  using OneOf::OneOf;

  static Value number(double constant) { return Scalar{.constant = constant}; }
  static Value object(ObjectId id) { return Objects{{id}}; }

  [[nodiscard]] std::optional<double> constant() const;
  /// A copy, since evaluating anything may replace the value.
  [[nodiscard]] ObjectIds objects() const;

  bool operator==(const Value&) const = default;

  bool may_be_null = false;
};

/// A value that stands for either. Of two kinds it keeps the one that says more.
Value join(const Value& one, const Value& other);

}  // namespace trainlint::analysis
