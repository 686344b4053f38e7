#include "analyzer/analysis/models/autograd.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/tensors.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

constexpr std::string_view kAutogradContext = "torch::autograd::AutogradContext";

/// Whether a clip's limit is far above the usual ones, endless, or a product:
///     (loss * scale).backward();
///     clip_grad_norm_(parameters, max_norm * scale);
bool may_include_loss_scale(const Operand& limit) {
  constexpr double kLargestUsualLimit = 100;
  const bool is_large =
      limit.node != nullptr && ir::contains(*limit.node, [](const ir::Node& part) {
        return torch::is_one_of(torch::leaf_of(part.name),
                                "* infinity max __builtin_inff __builtin_huge_val");
      });
  return limit.value.constant() ? *limit.value.constant() > kLargestUsualLimit : is_large;
}

Value apply_custom_function(Context& context, const Call& call) {
  const std::string_view owner = call.node->owner;
  const ObjectId saved = context.heap.create(Record{});
  context.heap[saved].library_class = kAutogradContext;
  context.heap.field(saved, "saved_data", context.heap.make(ContainerKind::kMap, {}));
  Operands arguments = {{Value::object(saved)}};
  llvm::append_range(arguments, call.arguments);

  const Value grad_mode = context.recorder.get(Mode::kGrad);
  context.recorder.set(Mode::kGrad, Value::number(0));
  const std::optional<Value> returned =
      context.call_function(std::string(owner) + "::forward", arguments);
  context.recorder.set(Mode::kGrad, grad_mode);

  Operation operation = operation_on(context, "apply", tensors_in(context, call.arguments));
  operation.kind = OpKind::kRawAccess;
  operation.result.set_shape({});
  const Tensor output = finish(context, std::move(operation), Launch::kHeavy);
  const auto is_known = [&](const Context::PendingBackward& other) { return other.owner == owner; };
  llvm::erase_if(context.pending_backwards, is_known);
  context.pending_backwards.push_back({owner, Value::object(saved), output});
  if (returned && returned->is<Objects>()) return *returned;
  if (const Tensor* computed = returned ? returned->as<Tensor>() : nullptr) {
    Tensor result = *computed;
    result.needs_grad = output.needs_grad;
    if (result.device == Device::kUnknown) result.device = output.device;
    return result;
  }
  return output;
}

Tensor subject_of(Context& context, const Call& call) {
  return representative(context, call.arguments.take_front());
}

Modelled backward(Context& context, const Call& call) {
  run_backward(context, subject_of(context, call));
  return Value{};
}

Modelled grad(Context& context, const Call& call) {
  Operation operation = operation_on(context, "grad", {subject_of(context, call)});
  operation.kind = OpKind::kGrad;
  operation.result.set_shape({});
  operation.result.from_gradient = true;
  return context.heap.make_sequence_of(finish(context, std::move(operation), Launch::kHeavy));
}

template <Wait wait>
Modelled clip(Context& context, const Call& call) {
  Operation operation =
      operation_on(context, torch::leaf_of(call.name), {subject_of(context, call)});
  operation.kind = OpKind::kClip;
  operation.wait = wait;
  operation.result.is_scaled =
      call.arguments.size() > 1 && may_include_loss_scale(call.arguments[1]);
  return Scalar{.read_by = finish(context, std::move(operation), Launch::kLight).origin};
}

}  // namespace

Tensor gradient_of(const Tensor& tensor) {
  return {Storage{.device = tensor.device, .dtype = tensor.dtype}, Shape{},
          Membership{.role = TensorRole::kGradient, .owner = tensor.owner},
          Provenance{.from_gradient = true}};
}

void note_write(Context& context, const Tensor& tensor) {
  if (tensor.role == TensorRole::kGradient) context.recorder.note(OpKind::kZeroGrad);
}

void note_kept(Context& context, const Tensor& tensor, llvm::function_ref<bool(ScopeId)> outlives) {
  Recorder& recorder = context.recorder;
  if (!tensor.needs_grad || tensor.role != TensorRole::kData || recorder.is_exploring()) return;
  Kept kept;
  for (ScopeId id = recorder.innermost_loop(); id != 0; id = recorder.scope(id).above.loop) {
    if (outlives(id)) kept.outlived_loop = id;
  }
  if (kept.outlived_loop == 0) return;
  recorder.record({.kind = OpKind::kKeep, .detail = kept, .input = tensor}, Launch::kNone);
}

void note_gathered(Context& context, CellId cell, const Tensor& before, const Tensor& total) {
  const Tick started = context.recorder.run().operations[before.origin].tick;
  note_kept(context, total, [&](ScopeId id) {
    // A sum that is started afresh in each pass does not outlive it, wherever it is declared.
    const Scope& loop = context.recorder.scope(id);
    return context.store.existed_before(cell, loop.loop().first_cell) && started < loop.begin;
  });
}

void run_backward(Context& context, const Tensor& loss) {
  const Site site = context.recorder.site;
  for (const Context::PendingBackward& pending : std::exchange(context.pending_backwards, {})) {
    Tensor gradient = gradient_of(pending.output);
    gradient.role = TensorRole::kData;
    context.call_function(std::string(pending.owner) + "::backward",
                          {{pending.saved}, {context.heap.make_sequence_of(gradient)}});
    context.recorder.site = site;
  }
  Operation operation = operation_on(context, "backward", {loss});
  operation.kind = OpKind::kBackward;
  context.recorder.record(std::move(operation), Launch::kHeavy);
}

Modelled call_autograd_function(Context& context, const Call& call) {
  static const Models functions = {
      {backward, "backward"},
      {grad, "grad"},
      {clip<Wait::kValue>, "clip_grad_norm_"},
      {clip<Wait::kNone>, "clip_grad_value_"},
  };
  if (torch::leaf_of(call.name) == "apply" && call.node != nullptr && !call.node->owner.empty()) {
    return apply_custom_function(context, call);
  }
  if (!torch::is_libtorch_name(call.name) || call.arguments.empty()) return std::nullopt;
  return apply_model(functions, context, call);
}

Modelled call_autograd_context_method(Context& context, ObjectId id, const Call& call) {
  if (context.heap[id].library_class != kAutogradContext) return std::nullopt;
  if (call.name == "save_for_backward") {
    context.store.write(context.heap.field(id, "saved"), call.argument(0));
  }
  return call.name == "get_saved_variables" ? context.heap.read_field(id, "saved") : Value{};
}

}  // namespace trainlint::analysis
