#include "analyzer/analysis/models/tensor_transfers.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/tensor_operators.h"
#include "analyzer/analysis/models/tensor_options.h"
#include "analyzer/analysis/models/tensor_strides.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {
namespace {

Options conversion_target(Context& context, const Call& call, const torch::Operator& op) {
  if (op.has(torch::kToHost)) return {.device = Device::kCpu};
  if (op.has(torch::kToGpu)) return {.device = Device::kGpu};
  if (const auto* other = call.argument(0).as<Tensor>())
    return options_of(current(context, *other));
  Options target = options_in(call.arguments);
  if (call.name == "to" && !call.argument(0).is<Options>() && !target.device) {
    target.device = device_named_by(call.argument(0));
  }
  return target;
}

/// Whether the device is a member, as in `x.to(device_)`. Such code means to bring its input to
/// where the object works, and is no download where that happens to be the CPU.
bool goes_to_a_setting(const Call& call) {
  const ir::Node* target = call.arguments.empty() ? nullptr : call.arguments.front().node;
  while (target != nullptr && target->kind == ir::Kind::kConstruct &&
         target->children.size() == 1) {
    target = target->children.data();
  }
  return target != nullptr && target->kind == ir::Kind::kField && call.argument(0).is<Options>();
}

bool names_device_outright(const Call& call) {
  return call.arguments.empty() || call.arguments[0].node == nullptr ||
         ir::contains(*call.arguments[0].node, [](const ir::Node& node) {
           return node.kind == ir::Kind::kText ||
                  (node.kind == ir::Kind::kGlobal && node.has(ir::kLibrary));
         });
}

/// Whether a run without a GPU gets the same tensor back, and nothing here copies it instead.
bool may_stay_on_cpu(Context& context, const Call& call, const Options& target, const Loan& loan) {
  const ir::Function* function = context.recorder.site.function;
  const auto duplicates = [](const ir::Node& node) {
    return node.kind == ir::Kind::kMethodCall && node.name == "clone";
  };
  return target.may_be_cpu && !names_device_outright(call) &&
         context.recorder.runs_once_since(loan.scope) && function != nullptr &&
         !ir::contains(function->body, duplicates);
}

/// A conversion that changes nothing returns its operand.
Memory converted_memory(Context& context, const Call& call, const Options& target,
                        const Tensor& source, const Tensor& result) {
  const Loan& loan = context.recorder.run().loans[source.loan];
  const auto is_known = [](const Tensor& tensor) { return tensor.dtype != Dtype::kUnknown; };
  const bool asks_for_copy =
      call.name == "clone" ||
      (call.arguments.size() > 2 && call.arguments.back().value.constant() != 0 &&
       call.argument(call.arguments.size() - 2).is<Scalar>());
  const bool moves = source.device != Device::kUnknown && result.device != Device::kUnknown &&
                     source.device != result.device;
  const bool casts = is_known(source) && is_known(result) && source.dtype != result.dtype;
  if (target.layout) return {.is_sole_owner = source.is_sole_owner};
  if (asks_for_copy || moves || casts) {
    Memory copy = copy_of(source);
    if (!asks_for_copy && !casts && may_stay_on_cpu(context, call, target, loan))
      copy.loan = source.loan;
    return copy;
  }
  Memory same = source.memory();
  if (source.device != result.device ||
      (target.dtype && (!target.element().is_known() || target.element() != loan.in_tensor)))
    same.loan = 0;
  if (same.strides == Strides::kGapped &&
      (target.dtype || target.device != Device::kCpu || source.device != Device::kCpu))
    same.strides = Strides::kUnknown;
  return same;
}

}  // namespace

bool is_non_blocking(llvm::ArrayRef<Operand> arguments) {
  for (const Operand& argument : llvm::drop_begin(arguments, arguments.empty() ? 0 : 1)) {
    if (argument.value.is<Scalar>()) return argument.value.constant().value_or(1) != 0;
  }
  return false;
}

void describe_transfer(Operation& operation, Device from, Device to, bool non_blocking) {
  if (to == Device::kCpu && from != Device::kCpu) {
    operation.kind = OpKind::kDownload;
    if (!non_blocking) operation.wait = Wait::kValue;
  } else if (to == Device::kGpu && from != Device::kGpu) {
    operation.kind = OpKind::kUpload;
    if (!non_blocking) operation.wait = Wait::kUpload;
  }
}

Tensor convert(Context& context, const Call& call, const Tensor& source) {
  const torch::Operator& op = *torch::find_operator(call.name);
  const Options target = conversion_target(context, call, op);
  Operation operation = operation_on(context, call.name, {source});
  if (op.work == torch::Work::kCopy) operation.op = &op;
  Tensor& result = operation.result;
  result.device = target.device.value_or(source.device);
  result.dtype = target.dtype.value_or(source.dtype);
  result.layout = target.layout.value_or(source.layout);
  result.needs_grad = result.needs_grad && !is_whole(result.dtype);
  result.role = source.role;
  result.is_scaled = source.is_scaled;
  result.set_memory(converted_memory(context, call, target, source, result));
  if (target.device) context.recorder.note_placement(*target.device);
  if (target.layout == Layout::kChannelsLast && source.owner != 0) {
    change_weights(context, source.owner, {.layout = Layout::kChannelsLast});
  }
  operation.kind = target.dtype ? OpKind::kCast : OpKind::kOther;
  if (result.device != source.device && !source.is_empty) {
    describe_transfer(operation, source.device, result.device, is_non_blocking(call.arguments));
    if (operation.wait == Wait::kValue && goes_to_a_setting(call)) operation.wait = Wait::kUnseen;
  } else if (result.dtype == source.dtype && result.device == Device::kCpu) {
    result.pinning = source.pinning;
  }
  const bool changes = result.device != source.device || result.dtype != source.dtype ||
                       result.layout != source.layout;
  if (!changes && call.name != "clone") result.owner = source.owner;
  const bool is_async_download =
      operation.kind == OpKind::kDownload && operation.wait == Wait::kNone;
  Tensor converted =
      finish(context, std::move(operation), changes ? Launch::kLight : Launch::kNone);
  if (is_async_download) converted.pinning = Pinning::kPinned;
  return converted;
}

Value copy_into(Context& context, std::string_view name, const Tensor& target, const Tensor& source,
                bool non_blocking) {
  note_write(context, target);
  Operation operation = operation_on(context, name, {source, target});
  operation.kind = OpKind::kOther;
  operation.op = torch::find_operator("copy_");
  operation.is_in_place = true;
  const bool carries_graph = operation.result.needs_grad && target.role == TensorRole::kData;
  operation.result = target;
  if (carries_graph) {
    operation.result.needs_grad = true;
    operation.result.is_activation = target.is_activation || source.is_activation;
  }
  if (source.device != Device::kUnknown) {
    describe_transfer(operation, source.device, target.device, non_blocking);
  }
  return finish(context, std::move(operation), Launch::kLight);
}

Tensor write_into_view(Context& context, const Tensor& view, const Operand& value) {
  const auto* source = value.value.as<Tensor>();
  const Value written = source != nullptr ? copy_into(context, "operator=", current(context, view),
                                                      current(context, *source), false)
                                          : apply_operator(context, "fill_", {{view}, value});
  return written.or_default<Tensor>();
}

}  // namespace trainlint::analysis
