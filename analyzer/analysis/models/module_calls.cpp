#include "analyzer/analysis/models/module_calls.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <vector>

#include "analyzer/analysis/models/tensor_operators.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/analysis/models/weights.h"

namespace trainlint::analysis {
namespace {

using torch::ModuleRole;

/// Notes the call if the module is a member of its caller and has not been registered:
///     Net() : head(64, 10) {}
///     Tensor forward(Tensor x) { return head(x); }
///     torch::nn::Linear head;
void check_registration(Context& context, ObjectId id) {
  if (context.heap.module(id).is_looked_after || context.open_calls.empty() ||
      context.recorder.is_exploring())
    return;
  const ObjectId caller = context.recorder.scope(context.open_calls.back().scope).call().module;
  const Object& holder = context.heap[caller];
  if (caller == 0 || caller == id || !holder.record ||
      parameters_of(context, caller).layout == Layout::kUnknown)
    return;
  const auto is_trained = [&](ObjectId part) {
    const Tensor weights = parameters_of(context, part);
    return context.heap.module(part).info.has_parameters && weights.needs_grad &&
           !weights.is_unread;
  };
  for (const ir::Node& field : holder.record->fields) {
    const Value member = context.heap.read_field(caller, field.name);
    const Object* held = context.heap.first(member);
    const Value modules = held != nullptr && !held->module()
                              ? context.store.read(context.heap.elements(member))
                              : member;
    if (!llvm::is_contained(modules.objects(), id) || parameters_of(context, caller).is_unread)
      continue;
    if (llvm::none_of(module_tree(context, id), is_trained)) return;
    const Site call =
        std::exchange(context.recorder.site, {holder.record.unit, nullptr, &field, &field});
    context.recorder.record(
        {.kind = OpKind::kUnregistered, .name = field.name, .detail = OnObject{id}}, Launch::kNone);
    context.recorder.site = call;
  }
}

bool drops_nothing(Context& context, ObjectId layer) {
  const Object* settings = context.heap.first(context.heap.read_field(layer, "options"));
  if (settings == nullptr) return false;
  const CellId chance = settings->items.empty() ? settings->field("p") : settings->items[0].cell;
  return context.store.read(chance).constant() == 0;
}

Value run_layer(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments) {
  static constexpr torch::Operator kScript{.work = torch::Work::kLayer,
                                           .layer = torch::LayerKind::kScript};
  const Module& module = context.heap.module(id);
  const bool is_script = module.info.role == ModuleRole::kScript;
  Layer layer{.op = is_script ? &kScript : torch::find_operator(module.info.op), .module = id};
  const torch::LayerKind kind = layer.op != nullptr ? layer.op->layer : torch::LayerKind::kNone;
  if (kind == torch::LayerKind::kDropout && drops_nothing(context, id) && !arguments.empty()) {
    return arguments.front().value;
  }
  Operands operands(arguments.begin(), arguments.end());
  if (tensors_in(context, operands).empty()) operands.assign(1, {Tensor{}});
  if (module.info.has_parameters || is_script) operands.push_back({parameters_of(context, id)});
  if (module.info.has_parameters) {
    layer.built = module.built_layer;
    layer.in_size = has_widths(kind) ? size_argument(context, id, 0) : 0;
    layer.out_size = size_argument(context, id, 1);
  }
  return apply_operator(context, is_script ? "forward" : module.info.op, operands, nullptr, layer);
}

/// A member that a branch or a loop added may run any number of times, so it fixes no size.
Value run_member(Context& context, ObjectId container, const Item& item,
                 llvm::ArrayRef<Operand> inputs) {
  const Value member = context.store.read(item.cell);
  const Site site = context.recorder.site;
  const llvm::SaveAndRestore guessing(context.open_guesses,
                                      context.open_guesses + (item.is_uncertain ? 1 : 0));
  Value result = member.is<Objects>() && member != Value::object(container)
                     ? context.call_value(member, inputs)
                     : Value{};
  context.recorder.site = site;
  if (result.is<Unknown>()) result = apply_operator(context, torch::kUnknownLayer, inputs);
  if (auto* tensor = result.as<Tensor>(); tensor != nullptr && item.is_uncertain) {
    tensor->set_shape(join(tensor->shape(), representative(context, inputs).shape()));
  }
  return result;
}

}  // namespace

uint32_t size_argument(Context& context, ObjectId layer, size_t index) {
  const Object* settings = context.heap.first(context.heap.read_field(layer, "options"));
  if (settings == nullptr || index >= settings->items.size()) return 0;
  return size_of(context.store.read(settings->items[index].cell));
}

void note_module_call(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments) {
  auto& scope = context.recorder.scope(context.recorder.scope()).kind.get<CallScope>();
  scope.module = id;
  scope.first_cell = context.store.next_cell();
  scope.in_eval_mode = context.store.read(context.heap.module(id).training).constant() == 0;
  const auto is_nchw = [](const Tensor& input) { return input.layout == Layout::kContiguous; };
  const llvm::SmallVector<Tensor, 4> inputs = tensors_in(context, arguments);
  scope.takes_nchw = !inputs.empty() && llvm::all_of(inputs, is_nchw);
  check_registration(context, id);
}

Value run_forward(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments) {
  const ModuleRole role = context.heap.module(id).info.role;
  const ScopeId scope = context.recorder.enter(CallScope{});
  note_module_call(context, id, arguments);
  Value result = arguments.empty() ? Value{} : arguments.front().value;
  if (role == ModuleRole::kLayer || role == ModuleRole::kScript) {
    result = run_layer(context, id, arguments);
  } else {
    Operands inputs(arguments.begin(), arguments.end());
    for (const Item& item : std::vector(context.heap[id].items)) {
      result = run_member(context, id, item, inputs);
      inputs.assign(1, {result});
    }
  }
  context.recorder.leave(scope);
  return result;
}

}  // namespace trainlint::analysis
