#include "analyzer/analysis/models/optimizers.h"

#include "analyzer/analysis/models/tensors.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

void initialize_optimizer(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments) {
  context.heap.field(id, "(parameters)", arguments.empty() ? Value{} : arguments.front().value);
  Operation made =
      operation_on(context, "an optimizer", {representative(context, arguments.take_front())});
  made.kind = OpKind::kMakeOptimizer;
  const Object* settings = arguments.size() > 1 ? context.heap.first(arguments[1].value) : nullptr;
  const CellId momentum = settings != nullptr ? settings->field("momentum") : 0;
  made.detail = NewOptimizer{*torch::find_optimizer(context.heap[id].library_class),
                             momentum != 0 ? context.store.read(momentum).constant() : 0};
  context.recorder.record(std::move(made), Launch::kNone);
}

Modelled call_optimizer_method(Context& context, ObjectId optimizer, const Call& call) {
  if (call.name == "load") context.recorder.note(OpKind::kResetState, optimizer);
  if (!torch::is_one_of(call.name, "step zero_grad parameters")) return std::nullopt;
  Value parameters = context.heap.read_field(optimizer, "(parameters)");
  if (call.name == "parameters") return parameters;
  if (call.name == "zero_grad") {
    context.recorder.record({.kind = OpKind::kZeroGrad,
                             .detail = OnObject{optimizer},
                             .input = representative(context, {{parameters}})},
                            Launch::kNone);
    return Value{};
  }
  // L-BFGS evaluates its closure many times in one step, and reads values back as it goes.
  const bool iterates =
      torch::find_optimizer(context.heap[optimizer].library_class) == torch::OptimizerKind::kLbfgs;
  Value loss;
  const auto step = [&] {
    const Site site = context.recorder.site;
    if (call.argument(0).is<Objects>()) loss = context.call_value(call.argument(0), {});
    context.recorder.site = site;
    Operation operation = operation_on(context, "step", {representative(context, {{parameters}})});
    operation.kind = OpKind::kUpdate;
    operation.detail = OnObject{optimizer};
    if (iterates) operation.wait = Wait::kUnseen;
    context.recorder.record(std::move(operation), Launch::kHeavy);
  };
  if (iterates && context.recorder.innermost_loop() == 0) {
    context.repeat(step);
  } else {
    step();
  }
  return loss;
}

}  // namespace trainlint::analysis
