#include "analyzer/analysis/models/optimizers.h"

#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

namespace {

/// At most so many, if that is known.
using Bound = std::optional<size_t>;

Bound operator+(Bound one, Bound other) { return one && other ? Bound(*one + *other) : Bound(); }

Bound own_tensors(Context& context, ObjectId id) {
  const Object& object = context.heap[id];
  const torch::ModuleInfo& info = object.module()->info;
  if (info.role == torch::ModuleRole::kScript || parameters_of(context, id).is_unread ||
      object.library_class.starts_with("torch::nn::Parameter")) {
    return {};
  }
  if (!info.has_parameters) return 0;
  if (info.role != torch::ModuleRole::kLayer) {
    const size_t members = llvm::count_if(object.fields, [&](const auto& field) {
      const Tensor* tensor = context.store.read(field.second).template as<Tensor>();
      return tensor != nullptr && tensor->role == TensorRole::kParameter;
    });
    const bool has_lists = llvm::any_of(object.fields, [&](const auto& field) {
      return !tensors_in(context, {{context.store.read(field.second)}}).empty() &&
             context.store.read(field.second).template is<Objects>();
    });
    return members != 0 && !has_lists ? Bound(members) : Bound();
  }
  const torch::Operator* op = torch::find_operator(info.op);
  const torch::LayerKind kind = op != nullptr ? op->layer : torch::LayerKind::kNone;
  if (kind == torch::LayerKind::kAttention || kind == torch::LayerKind::kRecurrent) return {};
  const Object* settings = context.heap.first(context.heap.read_field(id, "options"));
  const bool lacks_bias =
      kind == torch::LayerKind::kEmbedding ||
      (settings != nullptr && context.store.read(settings->field("bias")).constant() == 0);
  return lacks_bias ? 1 : 2;
}

Bound module_tensors(Context& context, ObjectId root) {
  const auto loop_of = [&](ObjectId id) {
    const ScopeId birth = context.heap[id].born_in;
    const Scope& scope = context.recorder.scope(birth);
    return scope.is_loop() ? birth : scope.above.loop;
  };
  Bound count = 0;
  for (const ObjectId id : module_tree(context, root)) {
    // A module that a loop made stands for several.
    count = count + (loop_of(id) == loop_of(root) ? own_tensors(context, id) : Bound());
  }
  // A model with no parameters at all has some that were not seen.
  return count != 0 ? count : Bound();
}

Bound tensors_of(Context& context, const Value& list, int depth) {
  const Object* object = context.heap.first(list);
  if (object == nullptr || object->items.empty() || depth > 2) return {};
  Bound count = 0;
  for (const Item& item : object->items) {
    const Value element = context.store.read(item.cell);
    const auto* tensor = element.as<Tensor>();
    if (tensor == nullptr) {
      count = count + tensors_of(context, element, depth + 1);
    } else if (object->has_exact_items) {
      count = count + 1;
    } else {
      const bool is_whole_model = tensor->owner != 0 && tensor->origin == 0;
      count = count + (is_whole_model ? module_tensors(context, tensor->owner) : Bound());
    }
  }
  return count;
}

std::optional<std::vector<ObjectId>> modules_of(Context& context, const Operand& list) {
  const llvm::SmallVector<Tensor, 4> tensors = tensors_in(context, list);
  std::vector<ObjectId> modules;
  for (const Tensor& tensor : tensors) {
    if (tensor.owner == 0 && tensor.origin == 0) return std::nullopt;
    if (tensor.owner != 0) modules.push_back(tensor.owner);
  }
  return tensors.empty() || list.value.objects().size() > 1 ? std::nullopt : std::optional(modules);
}

}  // namespace

void initialize_optimizer(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments) {
  if (!context.heap[id].record && !arguments.empty()) {
    context.recorder.run().optimizers.push_back({id, torch::leaf_of(context.heap[id].library_class),
                                                 tensors_of(context, arguments.front().value, 0),
                                                 modules_of(context, arguments.front())});
  }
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
  if (call.name == "add_param_group") {
    for (BuiltOptimizer& built : context.recorder.run().optimizers) {
      if (built.object == optimizer) built.modules.reset();
    }
  }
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
