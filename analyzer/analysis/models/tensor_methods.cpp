#include "analyzer/analysis/models/tensor_methods.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/tensor_indexing.h"
#include "analyzer/analysis/models/tensor_operators.h"
#include "analyzer/analysis/models/tensor_transfers.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;

/// What the host knows without asking the device.
std::optional<Value> read_metadata(const Call& call, const Tensor& tensor) {
  const std::string_view name = call.name;
  if (name == "device") return Options{.device = tensor.device};
  if (name == "dtype" || name == "scalar_type") return Options{.dtype = tensor.dtype};
  if (name == "options" || name == "type") return options_of(tensor);
  if (name == "suggest_memory_format") return Options{.layout = tensor.layout};
  if (name == "defined" || name == "has_value") return presence_of(call.self);
  if (name == "is_cuda" || name == "is_cpu") {
    return Value::number((tensor.device == Device::kCpu) == (name == "is_cpu") ? 1 : 0);
  }
  if (name == "size" && call.argument(0).constant() == -1 && tensor.last_size != 0) {
    return Value::number(tensor.last_size);
  }
  if (name == "numel" && call.self.value.may_be_null) return presence_of(call.self);
  if (is_one_of(name,
                "size dim ndimension numel stride nbytes element_size itemsize get_device "
                "requires_grad storage_offset use_count") ||
      (name.starts_with("is_") && name != "is_nonzero")) {
    return Scalar{};
  }
  if (is_one_of(name,
                "sizes strides grad_fn name toString layout storage register_hook retain_grad "
                "unsafeGetTensorImpl record_stream key toInt toDouble toBool")) {
    return Unknown{};
  }
  return std::nullopt;
}

/// Methods that change what the variable refers to or how autograd treats it.
std::optional<Value> change_in_place(Context& context, const Call& call, Tensor tensor) {
  if (call.name == "requires_grad_" || call.name == "set_requires_grad") {
    const auto mark = [&](Tensor& marked) {
      marked.needs_grad = call.argument(0).constant().value_or(1) != 0;
      if (marked.needs_grad && !marked.is_activation) marked.role = TensorRole::kParameter;
    };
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
  } else if (call.name == "set_data") {
    const auto* data = call.argument(0).as<Tensor>();
    if (data == nullptr) return Value{};
    tensor.device = data->device;
    tensor.dtype = data->dtype;
    if (tensor.owner != 0 && data->owner == 0)
      change_weights(context, tensor.owner, options_of(*data));
    if (tensor.owner == 0 && data->layout == Layout::kChannelsLast) {
      context.recorder.run().converts_unknown_weights = true;
    }
  } else {
    return std::nullopt;
  }
  if (call.self.place.size() == 1) context.store.write(call.self.place[0], tensor);
  return tensor;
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
  const Tensor tensor = current(context, *call.self.value.as<Tensor>());
  const std::string_view name = call.name;
  if (std::optional<Value> known = read_metadata(call, tensor)) return *known;
  if (std::optional<Value> changed = change_in_place(context, call, tensor)) return *changed;
  if (is_one_of(name,
                "toTensor toTuple toTupleRef toList toTensorList toTensorVector toGenericDict "
                "elements value value_or get at vec")) {
    return tensor;  // IValues and optionals are looked through
  }
  if (is_one_of(name, "to toType type_as cpu cuda") ||
      (is_one_of(name, "contiguous clone") && !call.arguments.empty())) {
    return convert(context, call, tensor);
  }
  if (name == "index") return index_tensor(context, name, tensor, call.argument(0));
  if (name == "index_put_" || name == "index_put") return put_at_index(context, call, tensor);
  if (const auto* source = call.argument(0).as<Tensor>(); source != nullptr && name == "copy_") {
    return copy_into(context, name, tensor, current(context, *source),
                     is_non_blocking(call.arguments));
  }
  if (name == "backward") {
    Tensor loss = tensor;
    loss.is_scaled = loss.is_scaled || call.argument(0).is<Tensor>();  // by the initial gradient
    run_backward(context, loss);
    return {};
  }
  if (name == "grad" || name == "mutable_grad") {
    Value gradient = gradient_of(tensor);
    gradient.may_be_null = true;
    return gradient;
  }
  if (name == "pin_memory") {
    Tensor pinned = tensor;
    pinned.device = Device::kCpu;
    pinned.pinning = Pinning::kPinned;
    return pinned;
  }
  if (name.ends_with("data_ptr") || name.find("accessor") != std::string_view::npos) {
    Operation access = operation_on(context, name, {tensor});
    access.kind = OpKind::kRawAccess;
    context.recorder.record(std::move(access), Launch::kNone);
    Value memory = Pointer{};
    memory.may_be_null = call.self.value.may_be_null;
    return memory;
  }
  if (is_plain(call.result_kind()) && torch::find_operator(name) == nullptr) {
    return {};
  }
  Operands operands = {call.self};
  llvm::append_range(operands, call.arguments);
  return apply_operator(context, name, operands, call.result, [&](Operation& operation) {
    if (const auto* position = call.argument(1).as<Scalar>(); position && name == "select") {
      operation.input.element_of = std::max(operation.input.element_of, position->counter_of);
    }
  });
}

}  // namespace trainlint::analysis
