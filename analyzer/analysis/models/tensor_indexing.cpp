#include "analyzer/analysis/models/tensor_indexing.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/tensor_strides.h"
#include "analyzer/analysis/models/tensor_transfers.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/shapes/shapes.h"

namespace trainlint::analysis {
namespace {

struct Indices {
  llvm::SmallVector<Tensor, 4> tensors;
  int integers = 0;
  bool has_others = false;
  ScopeId counter_of = 0;
  Value whole;
};

Indices read_indices(Context& context, const Value& index) {
  Indices indexing{.whole = index};
  const auto add = [&](const Value& part) {
    if (const auto* tensor = part.as<Tensor>()) {
      indexing.tensors.push_back(current(context, *tensor));
      indexing.counter_of = std::max(indexing.counter_of, tensor->element_of);
    } else if (const auto* number = part.as<Scalar>()) {
      ++indexing.integers;
      indexing.counter_of = std::max(indexing.counter_of, number->counter_of);
    } else {
      indexing.has_others = true;
    }
  };
  if (!index.is<Objects>()) add(index);
  for (const CellId cell : context.heap.elements(index)) add(context.store.read(cell));
  return indexing;
}

Memory indexed_memory(Context& context, const Tensor& result, const Tensor& tensor,
                      const Indices& indexing) {
  // A 0-dim index gives a view, and any other tensor a copy.
  if (!indexing.tensors.empty())
    return {.is_sole_owner = tensor.is_sole_owner || indexing.tensors[0].rank > 0};
  size_t axis = 0;
  const Place parts = context.heap.elements(indexing.whole);
  while (axis < parts.size() &&
         context.store.read(parts[axis]).or_default<Text>().constant == kWholeAxis)
    ++axis;
  const bool picks_one_index =
      indexing.integers == 1 &&
      (parts.empty() || (axis + 1 == parts.size() && context.store.read(parts[axis]).is<Scalar>()));
  if (picks_one_index && (axis == 0 || result.rank > 0)) return without_axis(tensor, axis);
  const bool stays_contiguous = !indexing.has_others && tensor.strides == Strides::kContiguous;
  return {.strides = stays_contiguous ? Strides::kContiguous : Strides::kUnknown,
          .is_sole_owner = tensor.is_sole_owner,
          .loan = tensor.loan};
}

/// An index is never floating. Where paths disagree, the one that computed it last decides:
///     if (boxes.size(0) == 0) return torch::zeros_like(scores);
///     return scores > 0;
bool is_mask(Context& context, const Tensor& index) {
  const Tensor& computed = context.recorder.run().operations[index.origin].result;
  return (is_whole(index.dtype) ? index : computed).dtype == Dtype::kBool;
}

Operation indexing_operation(Context& context, std::string_view name, const Tensor& tensor,
                             const Indices& indexing) {
  llvm::SmallVector<Tensor, 4> inputs = {tensor};
  llvm::append_range(inputs, indexing.tensors);
  Operation operation = operation_on(context, name, inputs);
  operation.op = torch::find_operator(indexing.tensors.empty() ? "select" : "gather");
  operation.detail = Indexing{};
  operation.result = tensor;
  operation.result.set_shape(indexed_shape(context, tensor, indexing.whole));
  operation.result.set_memory(indexed_memory(context, operation.result, tensor, indexing));
  if (has_channels_last_order(operation.result)) operation.result.layout = Layout::kChannelsLast;
  operation.result.element_of = std::max(tensor.element_of, indexing.counter_of);
  for (const Tensor& index : indexing.tensors) {
    operation.result.role = TensorRole::kData;
    operation.result.pinning = Pinning::kUnknown;
    if (tensor.device == Device::kCpu && index.device == Device::kGpu && index.rank > 0)
      note_mixed_devices(context, tensor, index);
    if (index.device == Device::kGpu && tensor.device == Device::kUnknown) {
      operation.input.device = operation.result.device = Device::kGpu;
    }
    if (index.device == Device::kCpu) {
      if (index.rank != 0 && tensor.device == Device::kGpu) operation.wait = Wait::kHostIndex;
      // A tensor of unknown origin that is indexed from the host most likely lives there.
      if (index.rank != 0 && tensor.device == Device::kUnknown)
        operation.result.device = Device::kCpu;
    } else if (is_mask(context, index)) {
      operation.wait = Wait::kMaskIndex;
    } else if (index.rank == 0 || name == "operator[]") {
      operation.wait = Wait::kScalarIndex;
      operation.input = index;
    }
  }
  return operation;
}

}  // namespace

Tensor index_tensor(Context& context, std::string_view name, const Tensor& tensor,
                    const Value& index) {
  const Indices indexing = read_indices(context, index);
  return finish(context, indexing_operation(context, name, current(context, tensor), indexing),
                indexing.tensors.empty() ? Launch::kNone : Launch::kLight);
}

Tensor put_at_index(Context& context, const Call& call, const Tensor& tensor) {
  const Indices indexing = read_indices(context, call.argument(0));
  Operation operation = indexing_operation(context, call.name, tensor, indexing);
  const bool is_in_place = call.name.ends_with('_');
  operation.is_in_place = is_in_place;
  const auto* value = call.argument(1).as<Tensor>();
  if (value != nullptr && value->origin != 0) operation.operands.push_back(value->origin);
  // A 0-dim CPU tensor is taken as the number that it holds.
  if (call.argument(1).is<Scalar>() || (value != nullptr && value->device == Device::kCpu &&
                                        value->rank == 0 && operation.wait == Wait::kMaskIndex)) {
    // Through one mask it becomes masked_fill; elsewhere the number is uploaded first.
    if (operation.wait == Wait::kMaskIndex && indexing.tensors.size() == 1) {
      operation.wait = Wait::kNone;
    } else if (!indexing.tensors.empty() ? indexing.tensors[0].dtype == Dtype::kInteger
                                         : operation.result.rank == 0) {
      operation.wait = Wait::kHostIndex;
    }
  } else if (value != nullptr && value->device == Device::kCpu && value->rank != 0 &&
             tensor.device == Device::kGpu && operation.wait == Wait::kNone) {
    describe_transfer(operation, Device::kCpu, Device::kGpu, false);
  } else if (value != nullptr && value->device == Device::kGpu && tensor.device == Device::kCpu &&
             indexing.tensors.empty()) {
    describe_transfer(operation, Device::kGpu, Device::kCpu, false);
    operation.input = *value;
  }
  operation.input.element_of = operation.result.element_of;
  operation.result = tensor;
  operation.detail = Indexing{call.argument(1).or_default<Scalar>().read_by};
  if (!is_in_place) {
    operation.op = torch::find_operator(call.name);
    operation.detail = Computation{};
    operation.result.set_memory(copy_of(tensor));
  }
  Tensor written = finish(context, std::move(operation), Launch::kLight);
  if (value != nullptr && value->needs_grad && context.recorder.modes().grad) {
    written.needs_grad = true;
    written.is_activation = value->is_activation;
  }
  if (is_in_place) note_part_written(context, call.self.place, written);
  return written;
}

}  // namespace trainlint::analysis
