#include "analyzer/analysis/models/serialization.h"

#include "analyzer/analysis/models/modules.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using ir::TypeKind;

bool may_become_tensor(const Operand& target) {
  // A variable of a type that could not be read is more likely a model.
  const bool is_list = target.type != nullptr && target.type->kind == TypeKind::kSequence;
  const bool is_tensor = target.type != nullptr && target.type->kind == TypeKind::kTensor;
  return target.value.is<Tensor>() || (!target.value.is<Objects>() && (is_tensor || is_list));
}

void load_into(Context& context, const Call& call) {
  const Object* loaded = context.heap.first(call.argument(0));
  if (loaded != nullptr && loaded->module()) {
    context.recorder.record({.kind = OpKind::kLoadModel,
                             .name = "load",
                             .detail = OnObject{call.argument(0).objects().front()}},
                            Launch::kNone);
  } else if (loaded != nullptr && torch::is_optimizer_class(loaded->library_class)) {
    context.recorder.note(OpKind::kResetState, call.argument(0).objects().front());
  } else if (may_become_tensor(call.arguments.front())) {
    // Unless it is told, a tensor returns to the device that it was saved from.
    const Device device = options_in(call.arguments.drop_front()).device.value_or(Device::kUnknown);
    context.assign(call.arguments.front(), Tensor{{.device = device}});
  }
}

}  // namespace

Modelled load(Context& context, const Call& call) {
  if (call.name == "torch::jit::load") {
    context.recorder.record({.kind = OpKind::kLoadModel, .name = "load"}, Launch::kNone);
    return make_script_module(context,
                              options_in(call.arguments).device.value_or(Device::kUnknown));
  }
  if (call.arguments.empty()) return std::nullopt;
  load_into(context, call);
  return Value{};
}

Modelled save(Context& context, const Call& call) {
  Operation saving =
      operation_on(context, torch::leaf_of(call.name), tensors_in(context, call.arguments));
  saving.kind = OpKind::kSave;
  saving.detail =
      OnObject{call.argument(0).objects().empty() ? 0 : call.argument(0).objects().front()};
  saving.wait = Wait::kUnseen;
  context.recorder.record(std::move(saving), Launch::kNone);
  return Value{};
}

Modelled freeze(Context& context, const Call& call) {
  const Object* subject = context.heap.first(call.argument(0));
  if (subject == nullptr || !subject->module()) return std::nullopt;
  const Tensor weights = parameters_of(context, call.argument(0).objects().front());
  Value frozen = make_script_module(context, weights.device);
  change_weights(context, frozen.objects().front(), {.requires_grad = false});
  return frozen;
}

}  // namespace trainlint::analysis
