#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/containers.h"
#include "analyzer/analysis/models/library_values.h"
#include "analyzer/analysis/models/opencv.h"
#include "analyzer/analysis/models/raw_memory.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/tensor_indexing.h"
#include "analyzer/analysis/models/tensor_methods.h"
#include "analyzer/analysis/models/tensor_operators.h"
#include "analyzer/analysis/models/unread.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

using ir::Kind;

Operand Interpreter::operand(const ir::Node& node) {
  if (!spend_effort()) return {};
  if (const Site here{frame_->unit, frame_->function, recorder.site.statement, &node};
      is_watched(here) && !recorder.is_exploring()) {
    recorder.run().visits.push_back({here, recorder.scope(), recorder.modes()});
  }
  Operand result = untyped_operand(node);
  result.node = &node;
  if (node.type != 0 || result.type == nullptr) result.type = &type_of(node.type);
  if (result.value.is<Unknown>()) result.value = adapt_to_library_type({}, *result.type);
  heap.settle(result.value);
  if (!recorder.is_exploring()) note_host_events(node, result);
  if (auto* named = result.value.as<Tensor>(); named != nullptr && !result.place.empty())
    named->is_sole_owner = false;
  return result;
}

Operands Interpreter::operands(llvm::ArrayRef<ir::Node> nodes) {
  Operands evaluated;
  for (const ir::Node& node : nodes) evaluated.push_back(operand(node));
  return evaluated;
}

Operand Interpreter::at(Place place) const { return {store.read(place), std::move(place)}; }

Operand Interpreter::dereferenced(Operand pointer) const {
  const auto* held = pointer.value.as<Pointer>();
  return held != nullptr ? at(held->target) : std::move(pointer);
}

Operand Interpreter::untyped_operand(const ir::Node& node) {
  switch (node.kind) {
    case Kind::kEmpty:
      return {};
    case Kind::kNumber:
      return {Value::number(node.number)};
    case Kind::kText:
      return {Text{node.name}};
    case Kind::kNull:
      return {Null{}};
    case Kind::kThis:
      return {frame_->self};
    case Kind::kLocal:
      if (slot(node).empty()) slot(node) = {store.allocate({})};
      return at(slot(node));
    case Kind::kGlobal:
      return global(node);
    case Kind::kField:
      return field(node);
    case Kind::kIndex:
      return element(node);
    case Kind::kUnary:
      return unary(node);
    case Kind::kBinary:
      return {binary(node)};
    case Kind::kAssign:
      return assignment(node);
    case Kind::kConditional:
      return {as_chosen(branch(node, truth_of(operand(node.children[0])),
                               [&](bool holds) { return value(node.children[holds ? 1 : 2]); }),
                        /*is_conditional=*/true)};
    case Kind::kCast: {
      Operand source = operand(node.children[0]);
      const ir::Type& target = type_of(node.type);
      if (target.kind == ir::TypeKind::kBool && target.wrapper == ir::Wrapper::kNone) {
        // Atomics are looked through, so only their conversion is a cast from bool to bool.
        const bool is_atomic = source.type != nullptr && source.type->kind == target.kind &&
                               source.type->wrapper == target.wrapper && !source.place.empty();
        return {is_atomic ? signal_of(source) : truth_of(source)};
      }
      if (source.value.is<Pointer>() && target.kind == ir::TypeKind::kInteger &&
          target.wrapper == ir::Wrapper::kNone && !target.is_reference)
        return {Scalar{}};
      source.value = adapt(source.value, target);
      const auto is_other = [&](ObjectId id) { return !is_instance({Value::object(id)}, target); };
      if (target.wrapper == ir::Wrapper::kPointer &&
          llvm::any_of(source.value.objects(), is_other)) {
        source.value.may_be_null = true;  // a dynamic_cast may fail
      }
      return source;
    }
    case Kind::kDesignated:
      return operand(node.children[0]);
    case Kind::kList: {
      const Value list = heap.make(ContainerKind::kSequence, {});
      heap.first(list)->library_class = kBareList;
      for (const ir::Node& item : node.children) {
        const Value listed = value(item);
        buffers.note_holder(listed, 0);
        heap.append(list.objects().front(), listed);
      }
      return {list};
    }
    case Kind::kFunction:
    case Kind::kLambda:
      return {closure(node)};
    case Kind::kCall:
      return call_result([&] { return function_call(node); });
    case Kind::kMethodCall:
      return call_result([&] { return method_call(node); });
    case Kind::kConstruct:
      if (node.children.size() == 1 && is_matrix_proxy(type_of(node.type).name))
        return operand(node.children[0]);
      return {construction(node, type_of(node.type))};
    case Kind::kLost: {
      const Operands named = operands(node.children);
      point_at(node);
      return {call_unread(*this, "lost code", named, nullptr)};
    }
    default:
      execute(node);
      return {};
  }
}

Operand Interpreter::field(const ir::Node& node) {
  Operand base = dereferenced(operand(node.children[0]));
  if (base.value.is<Image>()) return {matrix_field(*this, base, node.name)};
  if (base.value.is<Scalar>()) return base;  // the parts of a timespec are one reading
  // A tensor stands for the struct of tensors that a user's transform makes of a loader's batch.
  if (base.value.is<Tensor>()) {
    const ir::TypeKind kind = type_of(node.type).kind;
    return is_plain(kind) ? Operand{} : Operand{base.value};
  }
  if (!base.value.is<Objects>() && base.type != nullptr &&
      base.type->kind == ir::TypeKind::kClass) {
    base.value = outside_value(*base.type, *frame_->unit);
  }
  Place place;
  for (const ObjectId id : base.value.objects()) {
    const Object& object = heap[id];
    const bool is_first = torch::is_one_of(node.name, "first data");
    if (!object.is_instance() && object.items.size() == 2 &&
        (is_first || torch::is_one_of(node.name, "second target value"))) {
      place.push_back(object.items[is_first ? 0 : 1].cell);
    } else {
      const CellId first_new = store.next_cell();
      place.push_back(heap.field(id, node.name));
      store.backdate_from(first_new);
    }
  }
  return at(std::move(place));
}

Operand Interpreter::element(const ir::Node& node, bool takes_address) {
  const Operand base = operand(node.children[0]);
  const Operand index = operand(node.children[1]);
  point_at(node);
  if (const auto* tensor = base.value.as<Tensor>()) {
    const bool is_list = base.type->kind == ir::TypeKind::kSequence;
    return {is_list ? *tensor : index_tensor(*this, "operator[]", *tensor, index.value)};
  }
  if (takes_address && base.value.is<Pointer>()) return {base.value};
  if (base.value.or_default<Pointer>().access != 0) {
    // A row of an accessor is only an address.
    if (type_of(node.type).kind == ir::TypeKind::kClass && type_of(node.type).is_library)
      return {base.value};
    note_pointer_use(*this, base.value,
                     {.kind = index.value.constant() == 0 ? PointerUse::Kind::kFirstElement
                                                          : PointerUse::Kind::kElement});
    return {read_through(*this, base.value)};
  }
  if (base.value.is<Pointer>()) return dereferenced(base);
  const Object* container = heap.first(base.value);
  if (container != nullptr && container->record && container->items.empty()) {
    return call_result([&] { return call_method(base.value, "operator[]", {index}); });
  }
  // A batch that was not stacked is a list of examples, each like the stacked batch.
  if (container != nullptr && container->is(ContainerKind::kTuple) &&
      container->field("target") != 0) {
    return {base.value};
  }
  Operand item = at(subscript(*this, base.value, index.value));
  const bool maps_to_lists = base.type->kind == ir::TypeKind::kMap &&
                             !base.type->arguments.empty() &&
                             type_of(base.type->arguments[0]).kind == ir::TypeKind::kSequence;
  if (maps_to_lists && item.place.size() == 1 && item.value.is<Unknown>()) {
    item.value = heap.make(ContainerKind::kSequence, {});
    heap.first(item.value)->has_exact_items = false;
    heap.first(item.value)->born_in = container->born_in;
    store.write(item.place.front(), item.value);
  }
  if (takes_address && !item.value.is<Objects>() && base.value.objects().size() == 1) {
    return {Pointer{.target = item.place, .buffer = base.value.objects().front()}};
  }
  // One item stands for elements that may differ.
  if (auto* number = item.value.as<Scalar>(); number != nullptr && !container->has_exact_items) {
    number->constant.reset();
    number->symbol = 0;
  }
  return item;
}

Operand Interpreter::unary(const ir::Node& node) {
  const std::string_view op = node.name;
  const bool points_at_element = op == "&" && node.children[0].kind == Kind::kIndex;
  Operand inner = points_at_element ? element(node.children[0], /*takes_address=*/true)
                                    : operand(node.children[0]);
  point_at(node);
  if (op == "*" && inner.value.or_default<Pointer>().access != 0) {
    const bool is_first =
        node.children[0].kind == Kind::kLocal || ir::is_call(node.children[0].kind);
    PointerUse use{.kind = is_first ? PointerUse::Kind::kFirstElement : PointerUse::Kind::kElement};
    // A struct is passed to a kernel by reference: `launch(*(float3*)colour.data_ptr<float>())`.
    if (node.children[0].kind == Kind::kCast && !is_number(type_of(node.children[0].type).kind))
      use.kind = PointerUse::Kind::kHandOver;
    note_pointer_use(*this, inner.value, use);
    return {read_through(*this, inner.value)};
  }
  if (op == "*") {
    inner.type = nullptr;
    return dereferenced(std::move(inner));
  }
  if (op == "&") {
    buffers.note_holder(inner.value, 0);
    const bool is_handle = inner.value.is<Objects>() || inner.place.empty();
    if (is_handle) return {inner.value};
    return {Pointer{.target = inner.place, .buffer = buffer_of_number(node.children[0])}};
  }
  if (op == "delete") {
    destroy(inner.value);
    return {};
  }
  if (op == "!") return {negation(truth_of(inner))};
  if (inner.value.is<Tensor>()) return {apply_tensor_operator(*this, op, {inner})};
  const Operand one{Value::number(1)};
  if (op == "++" || op == "--") {
    if (!inner.value.is<Scalar>() && !inner.value.is<Unknown>()) return inner;
    Value next = apply_scalar_operator(*this, op.substr(1), inner, one);
    for (const CellId cell : inner.place) store.write(cell, next);
    // Prefix and postfix forms are not told apart, so the result is not a constant.
    next.as<Scalar>()->constant.reset();
    return {next};
  }
  if (op == "-") return {apply_scalar_operator(*this, "*", inner, {Value::number(-1)})};
  return {op == "~" ? Scalar{} : inner.value};
}

Value Interpreter::logical(const ir::Node& node) {
  // `a && b` is `!(!a || !b)`.
  const bool is_and = node.name == "&&";
  const auto as_disjunct = [&](const ir::Node& side) {
    const Scalar test = truth_of(operand(side));
    return is_and ? negation(test) : test;
  };
  const Scalar left = as_disjunct(node.children[0]);
  Scalar result = left;
  if (left.constant.value_or(0) == 0) {
    Scalar guard = left;
    guard.sources = {};
    Scalar right;
    const ScopeId scope = recorder.scope();
    branch(node, guard, [&](bool holds) {
      if (!holds) right = as_disjunct(node.children[1]);
      return Value{};
    });
    recorder.resume(scope);
    result = left.constant ? right : disjunction(left, right);
  }
  return is_and ? negation(result) : result;
}

Value Interpreter::binary(const ir::Node& node) {
  if (node.name == "<<" && run_failure_message(node)) return {};
  const std::string_view op = node.name;
  if (op == "&&" || op == "||") return logical(node);
  const std::array sides = {operand(node.children[0]), operand(node.children[1])};
  const auto& [left, right] = sides;
  if (op == ",") return right.value;
  point_at(node);
  if (op == ".*" || op == "->*") return bound_method(dereferenced(left).value, right.value);
  if (op == "<<" && !left.value.is<Tensor>()) {
    note_shown(*this, right.value);
    if (const auto* tensor = right.value.as<Tensor>()) {
      if (right.type->kind != ir::TypeKind::kSequence) print_tensor(*this, *tensor);
    }
    if (!left.value.is<Scalar>()) return {};
  }
  if (op == ">>" && !left.value.is<Scalar>() && !left.value.is<Tensor>()) {
    for (const CellId cell : right.place) heap.forget(cell);
    return {};
  }
  const bool tests_presence = left.value.is<Null>() || right.value.is<Null>();
  const bool has_tensor = left.value.is<Tensor>() || right.value.is<Tensor>();
  if (has_tensor && !(tests_presence && torch::is_one_of(op, "== !="))) {
    return apply_tensor_operator(*this, op, sides);
  }
  if (type_of(node.type).kind == ir::TypeKind::kTensor) return {};
  return apply_scalar_operator(*this, op, left, right);
}

Value Interpreter::bound_method(const Value& object, const Value& method) {
  const Object* address = heap.first(method);
  if (address == nullptr || !address->closure()) return {};
  return Value::object(
      heap.create(Closure{.code = address->closure()->code, .self = object, .is_bound = true}));
}

Value Interpreter::closure(const ir::Node& node) {
  if (node.kind == Kind::kLambda) {
    for (const ir::Node& capture : node.children[1].children) {
      bind(capture, capture.children.empty() ? Operand{} : operand(capture.children[0]));
    }
  }
  Closure made{.code = {.unit = frame_->unit, .function = frame_->function, .node = &node},
               .self = frame_->self};
  ir::walk(node, [&](const ir::Node& part) {
    const auto known =
        part.kind == Kind::kLocal ? frame_->slots.find(part.slot()) : frame_->slots.end();
    if (known == frame_->slots.end()) return;
    made.captured.insert(*known);
    buffers.note_holder(store.read(known->second), 0);  // It may be captured by value.
  });
  return Value::object(heap.create(std::move(made)));
}

}  // namespace trainlint::analysis
