#pragma once

#include <array>

#include "analyzer/analysis/state/ids.h"
#include "analyzer/analysis/state/shape.h"
#include "analyzer/torch/properties.h"

// What is known of a tensor, in five parts. Where two paths meet, each part is joined by itself.
// Every `join` here is commutative, associative and idempotent.
namespace trainlint::analysis {

using torch::Device;
using torch::Dtype;
using torch::Element;
using torch::Layout;
using torch::Options;

enum class Pinning : uint8_t { kUnknown, kPageable, kPinned };

/// Where and how the elements are stored.
struct Storage {
  Device device = Device::kUnknown;
  Dtype dtype = Dtype::kUnknown;
  Layout layout = Layout::kUnknown;
  Pinning pinning = Pinning::kUnknown;
  bool operator==(const Storage&) const = default;
};

/// A run-time flag counts as set: the GPU, half precision, channels-last and pinned memory win.
/// Any other difference is unknown.
Storage join(const Storage& one, const Storage& other);

enum class TensorRole : uint8_t { kData, kParameter, kBuffer, kGradient };

/// The tensor's part in training. Views of a tensor keep it.
struct Membership {
  TensorRole role = TensorRole::kData;
  bool needs_grad = false;
  ObjectId owner = 0;  ///< The module whose weights these are.
  bool operator==(const Membership&) const = default;
};

/// The role and the owner stay if the paths agree. It needs a gradient if it does on either.
Membership join(const Membership& one, const Membership& other);

/// What the tensor was computed from.
struct Provenance {
  OpId origin = 0;
  ScopeId element_of = 0;       ///< The loop whose counter picked it out of a larger tensor.
  bool is_activation = false;   ///< Computed from a model's output.
  bool from_gradient = false;   ///< Computed from a gradient.
  bool is_finite_test = false;  ///< Computed from `isfinite` or its kin.
  bool is_carried = false;      ///< It may come from an earlier pass rather than from `origin`.
  bool is_scaled = false;       ///< A loss or a clip's limit, times what may be a loss scale.
  bool is_unread = false;       ///< Made or changed by code that could not be read.
  bool operator==(const Provenance&) const = default;
};

/// Each flag holds if it does on either path. The later origin stays, and the loop if they agree.
Provenance join(const Provenance& one, const Provenance& other);

enum class Strides : uint8_t {
  kUnknown,
  kContiguous,
  kPermuted,  ///< Contiguous if its axes are put back in order.
  kGapped,    ///< It skips elements, as a column of a matrix does.
};

/// For each axis, its place in memory, the outermost first.
using AxisOrder = std::array<uint8_t, kMostDims>;
inline constexpr AxisOrder kUsualOrder = {0, 1, 2, 3, 4, 5};

/// Whose memory the tensor shows, and in which order.
struct Memory {
  Strides strides = Strides::kUnknown;
  AxisOrder order = kUsualOrder;  ///< Differs only for kPermuted.
  bool is_sole_owner = false;     ///< It is a temporary, and no other tensor shares its memory.
  LoanId loan = 0;                ///< The `from_blob` whose buffer it shows.
  bool operator==(const Memory&) const = default;
};

/// The strides stay if the paths agree, and a loan if either has one: the later, if both do.
Memory join(const Memory& one, const Memory& other);

struct Tensor : Storage, Shape, Membership, Provenance, Memory {
  [[nodiscard]] const Memory& memory() const { return *this; }
  void set_memory(const Memory& memory) { static_cast<Memory&>(*this) = memory; }
  /// Drops what other code may have changed through another handle.
  void forget_form() {
    set_shape({});
    set_memory({});
  }
  [[nodiscard]] const Shape& shape() const { return *this; }
  void set_shape(const Shape& shape) { static_cast<Shape&>(*this) = shape; }
  bool operator==(const Tensor&) const = default;
};

Tensor join(const Tensor& one, const Tensor& other);

/// Whether its elements are known to lie out of order. Moving an image's channel axis is harmless
/// if there is only one channel, so that takes knowing of several.
bool is_scattered(const Tensor& tensor, bool has_several_channels = false);

/// As for Storage. What only one path sets stays set.
Options join(const Options& one, const Options& other);

/// The value that two paths agree on, or else `otherwise`.
template <typename T>
T common(const T& one, const T& other, const T& otherwise = {}) {
  return one == other ? one : otherwise;
}

}  // namespace trainlint::analysis
