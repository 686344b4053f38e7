#include "analyzer/analysis/models/tensor_strides.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/analysis/shapes/functions.h"

namespace trainlint::analysis {
namespace {

using torch::ShapeRule;
using torch::Work;

constexpr Memory kFresh{.strides = Strides::kContiguous, .is_sole_owner = true};

bool is_dense(const Memory& memory) {
  return memory.strides == Strides::kContiguous || memory.strides == Strides::kPermuted;
}

Memory with_strides(Memory memory, Strides strides) {
  memory.strides = strides;
  memory.order = kUsualOrder;
  return memory;
}

Memory with_order(Memory memory, const AxisOrder& order) {
  memory.strides = order == kUsualOrder ? Strides::kContiguous : Strides::kPermuted;
  memory.order = order;
  return memory;
}

/// A part of an axis leaves gaps if an axis before it has several entries.
Memory part_of_axis(const Tensor& tensor, size_t axis, Dim kept) {
  if (tensor.strides != Strides::kContiguous) return with_strides(tensor, Strides::kUnknown);
  bool has_rows = false;
  for (size_t outer = 0; outer < axis; ++outer) {
    const Dim size = tensor.size(static_cast<int64_t>(outer));
    has_rows = has_rows || (size.is_known() && !size.is(1));
  }
  const bool is_narrower = tensor.size(static_cast<int64_t>(axis)).differs_from(kept);
  return axis == 0
             ? tensor.memory()
             : with_strides(tensor, has_rows && is_narrower ? Strides::kGapped : Strides::kUnknown);
}

Memory permuted(const Sizing& call) {
  const Tensor& input = call.input();
  const auto axes = shapes::permutation(call);
  if (!axes || !is_dense(input)) return with_strides(input, Strides::kUnknown);
  AxisOrder order = kUsualOrder;
  for (const auto& [i, axis] : llvm::enumerate(*axes)) order.at(i) = input.order.at(axis);
  return with_order(input, order);
}

Memory with_first_axis(const Tensor& input) {
  AxisOrder order{};
  std::transform(input.order.begin(), input.order.end() - 1, order.begin() + 1,
                 [](uint8_t place) { return place + 1; });
  return input.order.back() == kMostDims - 1 ? with_order(input, order)
                                             : with_strides(input, Strides::kUnknown);
}

Memory of_view(const Sizing& call) {
  const Operation& view = call.operation;
  const Tensor& input = call.input();
  const bool is_contiguous = input.strides == Strides::kContiguous;
  const Memory unknown = with_strides(input, Strides::kUnknown);
  if (view.has(torch::kMayCopy) && !is_contiguous) {
    // `contiguous()` of a tensor that is out of order is a copy for certain.
    return {
        .strides = view.has(torch::kAlwaysContiguous) ? Strides::kContiguous : Strides::kUnknown,
        .is_sole_owner =
            input.is_sole_owner || (view.has(torch::kAlwaysContiguous) && is_scattered(input))};
  }
  const std::optional<size_t> axis = call.axis({1}, input.rank >= 0 ? input.rank : 1, 0);
  switch (view.op->shape) {
    case ShapeRule::kSame:
      return input;
    case ShapeRule::kPermute:
    case ShapeRule::kTranspose:
      return permuted(call);
    case ShapeRule::kReshape:
    case ShapeRule::kFlatten:
      return is_contiguous ? input : unknown;
    case ShapeRule::kNewAxis:
      if (input.strides == Strides::kPermuted)
        return call.integer({1}) == 0 ? with_first_axis(input) : unknown;
      return input;
    case ShapeRule::kSqueeze:
      if (input.strides != Strides::kPermuted) return input;
      return call.integer({1}) == 0 && input.size(0).is(1) ? without_axis(input, 0) : unknown;
    case ShapeRule::kSelect:
      return axis && call.integer({1}) >= (input.rank < 0 ? 0 : -kMostDims)
                 ? without_axis(input, *axis)
                 : unknown;
    case ShapeRule::kSlice:
    case ShapeRule::kNarrow:
      if (!axis || input.rank < 0 || call.integer({4}, 1) != 1) return unknown;
      return part_of_axis(input, *axis, view.result.size(static_cast<int64_t>(*axis)));
    default:
      return unknown;
  }
}

Strides strides_of_factory(const Sizing& call) {
  const auto is_list = [](const Operand& operand) {
    return operand.value.is<Objects>() || operand.value.is<Unknown>();
  };
  const bool is_over_buffer = call.operation.op->shape == ShapeRule::kOverBuffer;
  const bool may_have_strides =
      llvm::count_if(call.operands.drop_front(is_over_buffer ? 1 : 0), is_list) > 1;
  return may_have_strides || call.operation.result.layout == Layout::kChannelsLast
             ? Strides::kUnknown
             : Strides::kContiguous;
}

Memory of_computation(const Sizing& call) {
  const Operation& operation = call.operation;
  const bool is_listed =
      !operation.op->name.empty() || operation.layer() == torch::LayerKind::kScript;
  // In eval mode, dropout returns its operand.
  if (!is_listed || operation.layer() == torch::LayerKind::kDropout) return {};
  // A product with a transposed operand may come out transposed.
  if (operation.has(torch::kAlwaysContiguous) && operation.layer() != torch::LayerKind::kProduct)
    return kFresh;
  const auto lies_like = [&](const Memory& first) {
    return llvm::all_of(call.inputs, [&](const Tensor& input) {
      return input.rank == 0 || input.role == TensorRole::kParameter ||
             (input.strides == first.strides && input.order == first.order);
    });
  };
  const bool is_pointwise = operation.op->shape == ShapeRule::kBroadcast ||
                            operation.has(torch::kDuplicates) || operation.does(Work::kLike);
  if (is_pointwise && lies_like(call.input())) return copy_of(call.input());
  const bool stays_in_order =
      lies_like(kFresh) && operation.result.layout != Layout::kChannelsLast &&
      (operation.op->shape != ShapeRule::kOpaque || operation.layer() == torch::LayerKind::kScript);
  return stays_in_order ? kFresh : Memory{.is_sole_owner = true};
}

}  // namespace

Memory memory_of(const Sizing& call) {
  const Operation& operation = call.operation;
  if (operation.does(Work::kView)) return of_view(call);
  if (operation.is_in_place)
    return operation.has(torch::kReadsStrides) ? Memory{} : call.input().memory();
  if (operation.does(Work::kFactory) || operation.op->shape == ShapeRule::kGivenSizes) {
    return {.strides = strides_of_factory(call),
            .is_sole_owner = operation.op->shape != ShapeRule::kOverBuffer};
  }
  return of_computation(call);
}

Memory copy_of(const Memory& source) {
  return {.strides = source.strides == Strides::kGapped ? Strides::kContiguous : source.strides,
          .order = source.order,
          .is_sole_owner = true};
}

Memory without_axis(const Tensor& tensor, size_t axis) {
  if (tensor.strides != Strides::kPermuted) return part_of_axis(tensor, axis, Dim::of(1));
  if (axis != 0 || tensor.order[0] != 0) return with_strides(tensor, Strides::kUnknown);
  AxisOrder order = kUsualOrder;
  std::transform(tensor.order.begin() + 1, tensor.order.end(), order.begin(),
                 [](uint8_t place) { return place - 1; });
  return with_order(tensor, order);
}

bool has_channels_last_order(const Tensor& tensor) {
  return (tensor.rank == 4 && tensor.order == AxisOrder{0, 3, 1, 2, 4, 5}) ||
         (tensor.rank == 5 && tensor.order == AxisOrder{0, 4, 1, 2, 3, 5});
}

}  // namespace trainlint::analysis
