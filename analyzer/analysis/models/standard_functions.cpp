#include "analyzer/analysis/models/standard_functions.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "analyzer/analysis/models/raw_memory.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

constexpr std::string_view kPlaceholder = "std::placeholders::_";

Modelled tie(Context& context, const Call& call) {
  const ObjectId id = context.heap.create(Container{ContainerKind::kTie});
  for (const Operand& target : call.arguments) {
    const CellId cell =
        target.place.empty() ? context.store.allocate(target.value) : target.place.front();
    context.heap[id].items.push_back({cell});
  }
  return Value::object(id);
}

void run_algorithm(Context& context, const Call& call) {
  note_pointers_handed(context, call, call.arguments);
  const bool has_range = call.argument(0).is<Pointer>() || call.argument(0).is<Objects>();
  const Place items = call.argument(0).is<Objects>()
                          ? context.heap.elements(call.argument(0))
                          : call.argument(0).or_default<Pointer>().target;
  context.repeat([&] {
    Operand element{context.store.read(items), items};
    if (!has_range) element.value = Scalar{.counter_of = context.recorder.innermost_loop()};
    const Value result = context.call_value(call.arguments.back().value, {element});
    if (torch::leaf_of(call.name) != "transform") return;
    const Value& output = call.argument(call.arguments.size() - 2);
    for (const ObjectId id : output.objects()) context.heap.append(id, result);
    if (const auto* target = output.as<Pointer>())
      context.assign({.place = target->target}, result);
  });
}

Modelled pass_on(Context& /*context*/, const Call& call) {
  return call.arguments.size() <= 2 ? Modelled(call.argument(0)) : std::nullopt;
}

Modelled move(Context& context, const Call& call) {
  context.buffers.give_away(call.argument(0));
  return pass_on(context, call);
}

/// A placeholder is kept as its name, and any other argument as its value.
Modelled bind(Context& context, const Call& call) {
  if (!call.argument(0).is<Objects>()) return std::nullopt;
  const ObjectId id = context.heap.create(Record{});
  context.heap[id].library_class = kBoundCall;
  for (const Operand& argument : call.arguments) {
    const ir::Node* node = argument.node;
    const bool is_placeholder =
        node != nullptr && node->kind == ir::Kind::kGlobal && node->name.starts_with(kPlaceholder);
    context.heap.append(id, is_placeholder ? Text{node->name} : argument.value);
  }
  return Value::object(id);
}

Modelled dynamic_pointer_cast(Context& /*context*/, const Call& call) {
  Value same = call.argument(0);
  if (same.is<Objects>()) same.may_be_null = true;
  return same;
}

/// The element that `std::get` names, by its number or by its type.
double position_in_tuple(Context& context, const Call& call) {
  if (call.node == nullptr) return 0;
  const ir::Type* tuple = call.arguments[0].type;
  if (call.node->number != 0 || tuple == nullptr || tuple->kind != ir::TypeKind::kTuple ||
      call.result_kind() == ir::TypeKind::kUnknown)
    return call.node->number;
  const auto found = llvm::find_if(tuple->arguments, [&](ir::TypeId id) {
    ir::Type element = context.type_of(id);
    element.is_reference = call.result->is_reference;
    element.is_const = call.result->is_const;
    return element.kind == ir::TypeKind::kUnknown || element == *call.result;
  });
  return found != tuple->arguments.end() ? static_cast<double>(found - tuple->arguments.begin())
                                         : 0;
}

Modelled get(Context& context, const Call& call) {
  if (!call.argument(0).is<Objects>()) return call.argument(0);
  const Value index = Value::number(position_in_tuple(context, call));
  return context.refer_to(context.heap.elements(call.argument(0), index));
}

Modelled make_tuple(Context& context, const Call& call) {
  llvm::SmallVector<Value, 3> items;
  for (const Operand& argument : call.arguments) items.push_back(argument.value);
  return context.heap.make(ContainerKind::kTuple, items);
}

Modelled call_namesake(Context& context, const Call& call) {
  return context.call_method(call.argument(0), torch::leaf_of(call.name), {});
}

Modelled exchange(Context& context, const Call& call) {
  if (call.arguments.size() != 2) return std::nullopt;
  for (const Operand& side : call.arguments) context.buffers.give_away(side.value);
  context.assign(call.arguments[0], call.argument(1));
  return call.argument(0);
}

Modelled swap(Context& context, const Call& call) {
  Modelled old = exchange(context, call);
  if (old) context.assign(call.arguments[1], *old);
  return old;
}

Modelled invoke(Context& context, const Call& call) {
  return context.call_value(call.argument(0), call.arguments.drop_front());
}

/// The function may register each module of the tuple.
Modelled apply_to_tuple(Context& context, const Call& call) {
  for (const CellId cell : context.heap.elements(call.argument(1))) {
    for (const ObjectId id : context.store.read(cell).objects()) look_after(context, id);
  }
  return std::nullopt;
}

Modelled call_once(Context& context, const Call& call) {
  if (call.arguments.size() < 2) return std::nullopt;
  if (call.argument(0).constant() == 1) return Value{};
  context.assign(call.arguments[0], Value::number(1));
  const ScopeId once = context.recorder.enter_rare(Reason::kOnce);
  context.call_value(call.argument(1), call.arguments.drop_front(2));
  context.recorder.leave(once);
  return Value{};
}

Modelled async(Context& context, const Call& call) {
  return run_on_new_thread(context, call.arguments);
}

template <bool wants_larger>
Modelled extreme(Context& /*context*/, const Call& call) {
  const std::optional<double> first = call.argument(0).constant();
  const std::optional<double> second = call.argument(1).constant();
  if (!first || !second) return std::nullopt;
  return Value::number(wants_larger ? std::max(*first, *second) : std::min(*first, *second));
}

template <char op>
Modelled as_operator(Context& context, const Call& call) {
  static constexpr char kSpelling = op;
  if (call.arguments.size() != 2) return std::nullopt;
  return apply_scalar_operator(context, {&kSpelling, 1}, call.arguments[0], call.arguments[1]);
}

template <bool outcome_if_not_finite>
Modelled test_finiteness(Context& context, const Call& call) {
  if (call.argument(0).is<Tensor>()) return std::nullopt;
  if (const OpId read = derived_from(call.arguments).read_by) {
    context.recorder.run().operations[read].use = ResultUse::kTestedForFiniteness;
  }
  return Scalar{.form = Form::kComparison, .rarity = {Reason::kNonFinite, outcome_if_not_finite}};
}

}  // namespace

Value run_on_new_thread(Context& context, llvm::ArrayRef<Operand> operands) {
  operands =
      operands.drop_until([](const Operand& operand) { return operand.value.is<Objects>(); });
  if (operands.empty()) return {};
  const ModeValues modes = context.recorder.get_all();
  context.recorder.reset_thread_modes();
  const ScopeId thread = context.recorder.enter_rare(Reason::kOtherThread);
  Value result = context.call_value(operands.front().value, operands.drop_front());
  context.recorder.leave(thread);
  context.recorder.set_all(modes);
  return result;
}

Value call_bound(Context& context, ObjectId bound, llvm::ArrayRef<Operand> arguments) {
  Operands all;
  bool has_placeholders = false;
  for (const Item& item : context.heap[bound].items) {
    all.push_back({context.store.read(item.cell), {item.cell}});
    llvm::StringRef name = all.back().value.or_default<Text>().constant.value_or("");
    size_t number = 0;
    if (!name.consume_front(kPlaceholder) || name.getAsInteger(10, number)) continue;
    all.back() = number - 1 < arguments.size() ? arguments[number - 1] : Operand{};
    has_placeholders = true;
  }
  if (!has_placeholders) llvm::append_range(all, arguments);  // as `bind_front` does
  return context.call_value(all.front().value, llvm::ArrayRef(all).drop_front());
}

Modelled call_standard_function(Context& context, const Call& call) {
  static const Models functions = {
      {pass_on,
       "ref cref as_const addressof make_optional any_cast next prev back_inserter "
       "static_pointer_cast const_pointer_cast reinterpret_pointer_cast __builtin_expect"},
      {move, "move forward"},
      {bind, "bind bind_front"},
      {dynamic_pointer_cast, "dynamic_pointer_cast"},
      {get, "get"},
      {make_tuple, "make_tuple make_pair"},
      {tie, "tie forward_as_tuple"},
      {call_namesake, "begin end"},
      {exchange, "exchange"},
      {swap, "swap"},
      {invoke, "invoke"},
      {apply_to_tuple, "apply"},
      {call_once, "call_once"},
      {async, "async"},
      {extreme<false>, "min"},
      {extreme<true>, "max"},
      {as_operator<'-'>, "difftime"},
      {as_operator<'%'>, "fmod"},
      {test_finiteness<false>, "isfinite"},
      {test_finiteness<true>, "isnan isinf"},
  };
  const std::string_view name = torch::leaf_of(call.name);
  if (name == "irange") return context.heap.make_sequence_of(Scalar{});
  const bool is_standard = call.name.starts_with("std::") || name == call.name;
  if (call.arguments.empty() || (!is_standard && name != "parallel_for")) return std::nullopt;
  if (Modelled result = apply_model(functions, context, call)) return result;
  const Object* last = context.heap.first(call.arguments.back().value);
  const size_t range_arguments = call.name.starts_with("std::ranges::") ? 1 : 2;
  if (last == nullptr || !last->is_callable() || call.arguments.size() <= range_arguments)
    return std::nullopt;
  run_algorithm(context, call);
  return Value{};
}

}  // namespace trainlint::analysis
