#include "analyzer/analysis/models/standard_functions.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/scalars.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;

Value make_tie(Context& context, llvm::ArrayRef<Operand> targets) {
  const ObjectId id = context.heap.create(ObjectKind::kTie);
  for (const Operand& target : targets) {
    const CellId cell =
        target.place.empty() ? context.store.allocate(target.value) : target.place.front();
    context.heap[id].items.push_back({cell});
  }
  return Value::object(id);
}

void run_algorithm(Context& context, const Call& call) {
  const auto* range = call.argument(0).as<Pointer>();
  const Place items = range != nullptr ? range->target : Place{};
  context.repeat([&] {
    Operand element{context.store.read(items), items};
    if (range == nullptr) element.value = Scalar{.counter_of = context.recorder.innermost_loop()};
    const Value result = context.call_value(call.arguments.back().value, {element});
    if (torch::leaf_of(call.name) != "transform") return;
    const Value& output = call.argument(call.arguments.size() - 2);
    for (const ObjectId id : output.objects()) context.heap.append(id, result);
    if (const auto* target = output.as<Pointer>())
      context.assign({.place = target->target}, result);
  });
}

std::optional<Value> call_number_function(Context& context, std::string_view name,
                                          const Call& call) {
  const std::optional<double> first = call.argument(0).constant();
  const std::optional<double> second = call.argument(1).constant();
  if (is_one_of(name, "min max") && first && second) {
    return Value::number(name == "min" ? std::min(*first, *second) : std::max(*first, *second));
  }
  if (name == "difftime" && call.arguments.size() == 2) {
    return apply_scalar_operator(context, "-", call.arguments[0], call.arguments[1]);
  }
  if (name == "fmod" && call.arguments.size() == 2) {
    return apply_scalar_operator(context, "%", call.arguments[0], call.arguments[1]);
  }
  if (!is_one_of(name, "isnan isinf isfinite") || call.argument(0).is<Tensor>())
    return std::nullopt;
  if (const OpId read = derived_from(call.arguments).read_by) {
    context.recorder.run().operations[read].value_tested_finite = true;
  }
  return Scalar{.odds = name == "isfinite" ? Odds::kUsual : Odds::kRare, .is_comparison = true};
}

}  // namespace

Value run_on_new_thread(Context& context, llvm::ArrayRef<Operand> operands) {
  operands =
      operands.drop_until([](const Operand& operand) { return operand.value.is<Objects>(); });
  if (operands.empty()) return {};
  const ModeValues modes = context.recorder.get_all();
  context.recorder.reset_thread_modes();
  Value result = context.call_value(operands.front().value, operands.drop_front());
  context.recorder.set_all(modes);
  return result;
}

std::optional<Value> call_standard_function(Context& context, const Call& call) {
  const std::string_view name = torch::leaf_of(call.name);
  if (name == "irange") return context.heap.make_sequence_of(Scalar{});
  const bool is_standard = call.name.starts_with("std::") || name == call.name;
  if (call.arguments.empty() || (!is_standard && name != "parallel_for")) return std::nullopt;
  if (call.arguments.size() <= 2 &&
      (name.ends_with("_pointer_cast") ||
       is_one_of(name,
                 "move forward ref cref as_const addressof make_optional any_cast next prev "
                 "back_inserter __builtin_expect"))) {
    Value same = call.argument(0);
    if (name == "dynamic_pointer_cast" && same.is<Objects>()) same.may_be_null = true;
    return same;
  }
  if (name == "get") {
    if (!call.argument(0).is<Objects>()) return call.argument(0);
    const Value index = Value::number(call.node != nullptr ? call.node->number : 0);
    return context.refer_to(context.heap.elements(call.argument(0), index));
  }
  if (is_one_of(name, "make_tuple make_pair")) {
    llvm::SmallVector<Value, 3> items;
    for (const Operand& argument : call.arguments) items.push_back(argument.value);
    return context.heap.make(ObjectKind::kTuple, items);
  }
  if (is_one_of(name, "tie forward_as_tuple")) return make_tie(context, call.arguments);
  if (is_one_of(name, "begin end")) return context.call_method(call.argument(0), name, {});
  if (is_one_of(name, "swap exchange") && call.arguments.size() == 2) {
    context.assign(call.arguments[0], call.argument(1));
    if (name == "swap") context.assign(call.arguments[1], call.argument(0));
    return call.argument(0);
  }
  if (name == "invoke") return context.call_value(call.argument(0), call.arguments.drop_front());
  if (name == "call_once" && call.arguments.size() > 1) {
    if (call.argument(0).constant() == 1) return Value{};
    context.assign(call.arguments[0], Value::number(1));
    const ScopeId once = context.recorder.enter(ScopeKind::kBranch);
    context.recorder.scope(once).is_rare = true;
    context.call_value(call.argument(1), call.arguments.drop_front(2));
    context.recorder.leave(once);
    return Value{};
  }
  if (name == "async") return run_on_new_thread(context, call.arguments);
  const Object* last = context.heap.first(call.arguments.back().value);
  if (last != nullptr && last->kind == ObjectKind::kFunction && call.arguments.size() > 2) {
    run_algorithm(context, call);
    return Value{};
  }
  return call_number_function(context, name, call);
}

}  // namespace trainlint::analysis
