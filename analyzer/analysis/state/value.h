#pragma once

#include <llvm/ADT/SmallVector.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "analyzer/torch/properties.h"

namespace trainlint::analysis {

using torch::Device;
using torch::Dtype;
using torch::Layout;
using torch::Options;

// Indices into the tables of one run. In each, 0 means none.
using CellId = uint32_t;
using ObjectId = uint32_t;
using OpId = uint32_t;
using ScopeId = uint32_t;
using ReadingId = uint32_t;
using IntervalId = uint32_t;
/// Counts what has happened so far, so that a later event has a larger one.
using Tick = uint32_t;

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

/// How often a condition holds over the passes of a loop.
enum class Odds : uint8_t { kEven, kRare, kUsual };

/// A host number, truth value, time point or duration.
struct Scalar {
  std::optional<double> constant;
  ScopeId counter_of = 0;  ///< The innermost loop whose passes change it.
  ReadingId reading = 0;
  IntervalId interval = 0;
  OpId read_by = 0;  ///< The operation that fetched it from a tensor.
  /// The variables behind it. A branch that resets one of them runs only now and then.
  std::array<CellId, 3> sources{};
  Odds odds = Odds::kEven;
  bool is_remainder = false;
  bool is_quotient = false;  ///< A counter divided by something, as a percentage is.
  bool is_comparison = false;
  bool is_one_pass = false;  ///< It compares a counter with one value.
  /// For a test of presence, its outcome when the thing is missing: only that arm initializes it.
  std::optional<bool> when_missing;
  /// For a test of an atomic flag, its outcome when another thread has raised the flag; for one
  /// against a tiny limit, that when the value is below it.
  std::optional<bool> when_signalled;

  [[nodiscard]] bool is_time() const { return reading != 0 || interval != 0; }
  void add_source(CellId cell);
  bool operator==(const Scalar&) const = default;
};

struct Text {
  std::optional<std::string_view> constant;
  bool operator==(const Text&) const = default;
};

enum class TensorRole : uint8_t { kData, kParameter, kBuffer, kGradient };
enum class Pinning : uint8_t { kUnknown, kPageable, kPinned };

struct Tensor {
  static constexpr int8_t kUnknownRank = -1;

  Device device = Device::kUnknown;
  Dtype dtype = Dtype::kUnknown;
  Layout layout = Layout::kUnknown;
  Pinning pinning = Pinning::kUnknown;
  TensorRole role = TensorRole::kData;  ///< Views of a tensor keep its role.
  int8_t rank = kUnknownRank;
  bool needs_grad = false;
  bool is_activation = false;   ///< Computed from a model's output.
  bool from_gradient = false;   ///< Computed from a gradient.
  bool is_finite_test = false;  ///< Computed from `isfinite` or its kin.
  bool is_carried = false;      ///< It may come from an earlier pass rather than from `origin`.
  bool is_scaled = false;       ///< A loss or a clip's limit, times what may be a loss scale.
  bool is_unread = false;       ///< Made or changed by code that could not be read.
  bool is_empty = false;        ///< It has no elements, for certain.
  uint32_t last_size = 0;       ///< Of the last dimension, if known.
  ObjectId owner = 0;           ///< The module whose weights these are.
  ScopeId element_of = 0;       ///< The loop whose counter picked it out of a larger tensor.
  OpId origin = 0;
  bool operator==(const Tensor&) const = default;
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
  bool is_rarely_found = false;  ///< The outcome of searching a list for the number of this pass.
  CellId searched = 0;  ///< For the outcome of `find`, what stands for the container's keys.
  bool operator==(const Pointer&) const = default;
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
class Value {
 public:
  Value() = default;
  template <typename Alternative>
    requires(!std::is_same_v<std::decay_t<Alternative>, Value>)
  Value(Alternative alternative)  // NOLINT(google-explicit-constructor): it is a plain sum type
      : alternatives_(std::move(alternative)) {}

  static Value number(double constant) { return Scalar{.constant = constant}; }
  static Value object(ObjectId id) { return Objects{{id}}; }

  template <typename Alternative>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Alternative>(alternatives_);
  }
  template <typename Alternative>
  [[nodiscard]] const Alternative* as() const {
    return std::get_if<Alternative>(&alternatives_);
  }
  template <typename Alternative>
  Alternative* as() {
    return std::get_if<Alternative>(&alternatives_);
  }
  [[nodiscard]] size_t index() const { return alternatives_.index(); }
  [[nodiscard]] std::optional<double> constant() const;
  /// A copy, since evaluating anything may replace the value.
  [[nodiscard]] ObjectIds objects() const;

  bool operator==(const Value&) const = default;

  bool may_be_null = false;

 private:
  std::variant<Unknown, Null, Scalar, Text, Options, Tensor, Objects, Pointer, Queue> alternatives_;
};

/// A value that stands for either. Where they differ it keeps what can silence or cause a
/// finding under a run-time flag: the GPU, half precision and channels-last.
Value join(const Value& one, const Value& other);

}  // namespace trainlint::analysis
