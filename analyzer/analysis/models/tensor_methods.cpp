#include "analyzer/analysis/models/tensor_methods.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/raw_memory.h"
#include "analyzer/analysis/models/tensor_indexing.h"
#include "analyzer/analysis/models/tensor_operators.h"
#include "analyzer/analysis/models/tensor_queries.h"
#include "analyzer/analysis/models/tensor_strides.h"
#include "analyzer/analysis/models/tensor_transfers.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;

Tensor self_of(Context& context, const Call& call) {
  return current(context, *call.self.value.as<Tensor>());
}

// Methods that change what the variable refers to, or how autograd treats it.

Value rebind(Context& context, const Call& call, const Tensor& tensor) {
  if (call.self.place.size() == 1) context.store.write(call.self.place[0], tensor);
  return tensor;
}

Modelled set_requires_grad(Context& context, const Call& call) {
  const auto mark = [&](Tensor& marked) {
    marked.needs_grad = call.argument(0).constant().value_or(1) != 0;
    if (marked.needs_grad && !marked.is_activation) marked.role = TensorRole::kParameter;
  };
  Tensor tensor = self_of(context, call);
  mark(tensor);
  // A loop's variable stands for each tensor of a list.
  for (const CellId cell : call.self.place) {
    Value each = context.store.read(cell);
    if (auto* held = each.as<Tensor>()) mark(*held);
    context.store.write(cell, each);
  }
  if (tensor.owner != 0) {
    change_weights(context, tensor.owner, {.requires_grad = tensor.needs_grad});
  }
  return rebind(context, call, tensor);
}

Modelled set_data(Context& context, const Call& call) {
  const auto* data = call.argument(0).as<Tensor>();
  if (data == nullptr) return Value{};
  Tensor tensor = self_of(context, call);
  tensor.device = data->device;
  tensor.dtype = data->dtype;
  tensor.set_shape(data->shape());
  tensor.set_memory(data->memory());
  if (tensor.owner == 0 && tensor.origin != 0 && !context.recorder.is_exploring()) {
    context.shared_changes[tensor.origin] = tensor;
    context.reshaped.insert(std::exchange(tensor.origin, data->origin));
  }
  if (tensor.owner != 0 && data->owner != tensor.owner)
    context.heap.module(tensor.owner).has_other_sizes = true;
  if (tensor.owner != 0 && data->owner == 0) {
    change_weights(context, tensor.owner, options_of(*data));
  }
  if (tensor.owner == 0 && data->layout == Layout::kChannelsLast) {
    context.recorder.run().converts_unknown_weights = true;
  }
  return rebind(context, call, tensor);
}

// Methods that are more than a row of the operator table.

/// IValues and optionals are looked through.
Modelled unwrap(Context& context, const Call& call) { return self_of(context, call); }

Modelled conversion(Context& context, const Call& call) {
  return convert(context, call, self_of(context, call));
}

Modelled change_layout(Context& context, const Call& call) {
  return call.arguments.empty() ? std::nullopt : conversion(context, call);
}

Modelled index(Context& context, const Call& call) {
  return index_tensor(context, call.name, self_of(context, call), call.argument(0));
}

Modelled index_put(Context& context, const Call& call) {
  return put_at_index(context, call, self_of(context, call));
}

Modelled copy(Context& context, const Call& call) {
  const auto* source = call.argument(0).as<Tensor>();
  if (source == nullptr) return std::nullopt;
  Value written = copy_into(context, call.name, self_of(context, call), current(context, *source),
                            is_non_blocking(call.arguments));
  note_part_written(context, call.self.place, written.or_default<Tensor>());
  return written;
}

Modelled backward(Context& context, const Call& call) {
  Tensor loss = self_of(context, call);
  loss.is_scaled = loss.is_scaled || call.argument(0).is<Tensor>();  // by the initial gradient
  run_backward(context, loss);
  return Value{};
}

Modelled gradient(Context& context, const Call& call) {
  Value result = gradient_of(self_of(context, call));
  result.may_be_null = true;
  return result;
}

Modelled pin_memory(Context& context, const Call& call) {
  Tensor pinned = self_of(context, call);
  pinned.device = Device::kCpu;
  pinned.pinning = Pinning::kPinned;
  context.buffers.note_use(pinned);
  pinned.set_memory({});
  return pinned;
}

}  // namespace

void print_tensor(Context& context, const Tensor& tensor) {
  Operation operation = operation_on(context, "operator<<", {current(context, tensor)});
  operation.kind = OpKind::kPrint;
  operation.wait = Wait::kValue;
  context.recorder.record(std::move(operation), Launch::kNone);
}

bool implies_tensor(const Call& call) {
  if (call.name == "to") return call.argument(0).is<Options>();
  return call.arguments.empty() && is_one_of(call.name, "item cpu cuda backward toTensor");
}

Value call_tensor_method(Context& context, const Call& call) {
  static const Models methods = {

      {set_requires_grad, "requires_grad_ set_requires_grad"},
      {set_data, "set_data"},
      {unwrap,
       "toTensor toTuple toTupleRef toList toTensorList toTensorVector toGenericDict elements "
       "value value_or get at vec"},
      {conversion, "to toType type_as cpu cuda"},
      {change_layout, "contiguous clone"},
      {index, "index"},
      {index_put, "index_put_ index_put"},
      {copy, "copy_"},
      {backward, "backward"},
      {gradient, "grad mutable_grad"},
      {pin_memory, "pin_memory"},
  };
  if (Modelled answer = query_tensor(context, call)) return *answer;
  if (Modelled result = apply_model(methods, context, call)) return *result;
  const torch::Operator* op = torch::find_operator(call.name);
  if (op != nullptr && op->work == torch::Work::kRawAccess) {
    return access_memory(context, call, self_of(context, call), *op);
  }
  if (op == nullptr && is_plain(call.result_kind())) return {};
  Operands operands = {call.self};
  llvm::append_range(operands, call.arguments);
  return apply_operator(context, call.name, operands, call.result);
}

}  // namespace trainlint::analysis
