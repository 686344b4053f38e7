#pragma once

#include "analyzer/analysis/state/ids.h"
#include "analyzer/torch/properties.h"

// What is known of a tensor, in four parts. Where two paths meet, each part is joined by itself.
// Every `join` here is commutative, associative and idempotent.
namespace trainlint::analysis {

using torch::Device;
using torch::Dtype;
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

struct Shape {
  static constexpr int8_t kUnknownRank = -1;

  int8_t rank = kUnknownRank;
  bool is_empty = false;   ///< It has no elements, for certain.
  uint32_t last_size = 0;  ///< Of the last dimension, if known.
  bool operator==(const Shape&) const = default;
};

/// Keeps what holds on both paths.
Shape join(const Shape& one, const Shape& other);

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

struct Tensor : Storage, Shape, Membership, Provenance {
  [[nodiscard]] const Shape& shape() const { return *this; }
  void set_shape(const Shape& shape) { static_cast<Shape&>(*this) = shape; }
  bool operator==(const Tensor&) const = default;
};

Tensor join(const Tensor& one, const Tensor& other);

/// As for Storage. What only one path sets stays set.
Options join(const Options& one, const Options& other);

/// The value that two paths agree on, or else `otherwise`.
template <typename T>
T common(const T& one, const T& other, const T& otherwise = {}) {
  return one == other ? one : otherwise;
}

}  // namespace trainlint::analysis
