#include "analyzer/analysis/state/tensor.h"

#include <algorithm>
#include <utility>

namespace trainlint::analysis {
namespace {

template <typename T>
T preferring(T winner, T one, T other) {
  return one == winner || other == winner ? winner : common(one, other);
}

Device join_property(Device one, Device other) { return preferring(Device::kGpu, one, other); }

Dtype join_property(Dtype one, Dtype other) {
  const bool has_bf16 = one == Dtype::kBf16 || other == Dtype::kBf16;
  return preferring(has_bf16 ? Dtype::kBf16 : Dtype::kFp16, one, other);
}

Layout join_property(Layout one, Layout other) {
  return preferring(Layout::kChannelsLast, one, other);
}

bool join_property(bool one, bool other) { return one || other; }

template <typename T>
std::optional<T> join_property(std::optional<T> one, std::optional<T> other) {
  if (one && other) return join_property(*one, *other);
  return one ? one : other;
}

template <typename Part>
Part join_part(const Part& one, const Part& other) {
  return join(one, other);
}

}  // namespace

Storage join(const Storage& one, const Storage& other) {
  return {join_property(one.device, other.device), join_property(one.dtype, other.dtype),
          join_property(one.layout, other.layout),
          preferring(Pinning::kPinned, one.pinning, other.pinning)};
}

Memory join(const Memory& one, const Memory& other) {
  const bool agree = one.strides == other.strides && one.order == other.order;
  return {.strides = agree ? one.strides : Strides::kUnknown,
          .order = agree ? one.order : kUsualOrder,
          .is_sole_owner = one.is_sole_owner && other.is_sole_owner,
          .loan = std::max(one.loan, other.loan)};
}

Membership join(const Membership& one, const Membership& other) {
  return {.role = common(one.role, other.role),
          .needs_grad = one.needs_grad || other.needs_grad,
          .owner = common(one.owner, other.owner)};
}

Provenance join(const Provenance& one, const Provenance& other) {
  return {.origin = std::max(one.origin, other.origin),
          .element_of = common(one.element_of, other.element_of),
          .is_activation = one.is_activation || other.is_activation,
          .from_gradient = one.from_gradient || other.from_gradient,
          .is_finite_test = one.is_finite_test || other.is_finite_test,
          .is_carried = one.is_carried || other.is_carried,
          .is_scaled = one.is_scaled || other.is_scaled,
          .is_unread = one.is_unread || other.is_unread};
}

Tensor join(const Tensor& one, const Tensor& other) {
  return {join_part<Storage>(one, other), join_part<Shape>(one, other),
          join_part<Membership>(one, other), join_part<Provenance>(one, other),
          join_part<Memory>(one, other)};
}

bool is_scattered(const Tensor& tensor, bool has_several_channels) {
  if (tensor.strides != Strides::kPermuted) return tensor.strides == Strides::kGapped;
  constexpr auto kChannelMoves =
      std::to_array<std::pair<AxisOrder, int>>({{{1, 2, 0, 3, 4, 5}, 2},
                                                {{0, 2, 3, 1, 4, 5}, 3},
                                                {{2, 0, 1, 3, 4, 5}, 0},
                                                {{0, 3, 1, 2, 4, 5}, 1}});
  const auto may_be_single = [&](int axis) {
    const Dim size = tensor.size(axis);
    if (size.constant()) return *size.constant() <= 1;
    return !has_several_channels &&
           std::ranges::count(kChannelMoves, std::pair(tensor.order, axis)) > 0;
  };
  for (int later = 1; later < kMostDims; ++later) {
    for (int axis = 0; axis < later; ++axis) {
      if (tensor.order.at(axis) > tensor.order.at(later) && !may_be_single(axis) &&
          !may_be_single(later))
        return true;
    }
  }
  return false;
}

Options join(const Options& one, const Options& other) {
  return {join_property(one.device, other.device),
          join_property(one.dtype, other.dtype),
          join_property(one.layout, other.layout),
          join_property(one.pinned, other.pinned),
          join_property(one.requires_grad, other.requires_grad),
          one.dtype == other.dtype ? common(one.element_bytes, other.element_bytes) : uint8_t{0},
          one.may_be_cpu || other.may_be_cpu || one.device != other.device};
}

}  // namespace trainlint::analysis
