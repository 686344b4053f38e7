#include "analyzer/analysis/models/containers.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/autograd.h"
#include "analyzer/analysis/models/raw_memory.h"
#include "analyzer/analysis/models/scalars.h"
#include "analyzer/analysis/models/tensor_queries.h"
#include "analyzer/analysis/models/tensors.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::is_one_of;

constexpr std::string_view kMapEntry = "(entry)";

/// The cell for the size or the keys of a container that earlier passes may have filled, or 0.
CellId lasting(Context& context, const Value& container, CellId Elements::* aspect) {
  Object* object = context.heap.first(container);
  if (object == nullptr || object->born_in >= context.recorder.innermost_loop()) return 0;
  if (object->*aspect == 0) {
    object->*aspect = context.store.allocate({});
    context.store.backdate_from(object->*aspect);
  }
  return object->*aspect;
}

void note_changed(Context& context, CellId aspect) {
  if (aspect != 0) context.recorder.note_reset(aspect);
}

/// A test of presence. A branch that then fills the container is a cache's, and so is rare:
///     if (!masks.count(length))
///       masks[length] = make_mask(length);
///     use(masks[length]);
Scalar holds_something(Context& context, const Value& container) {
  return {.sources = {lasting(context, container, &Object::keys)}, .when_missing = false};
}

void append_range(Context& context, ObjectId id, const Value& start) {
  for (const CellId cell : start.or_default<Pointer>().target)
    context.heap.append(id, context.store.read(cell));
  note_pointer_use(context, start, {.kind = PointerUse::Kind::kCopy});
  if (const Value read = read_through(context, start); read.is<Scalar>())
    context.heap.append(id, read);
}

void add_entry(Context& context, ObjectId map, const Value& key, const Value& value) {
  const auto* text = key.as<Text>();
  if (text == nullptr || !text->constant) {
    context.heap.append(map, value);
    return;
  }
  context.store.write(subscript(context, Value::object(map), key).front(), value);
}

void add_pair(Context& context, ObjectId map, const Value& pair) {
  if (!pair.is<Objects>()) return;
  const auto part = [&](int i) {
    return context.store.read(context.heap.elements(pair, Value::number(i)));
  };
  add_entry(context, map, part(0), part(1));
}

Value emplaced(Context& context, const Call& call) {
  const ir::Type* container = call.self.type;
  if (container == nullptr || container->kind != ir::TypeKind::kSequence ||
      container->arguments.empty()) {
    return call.argument(0);
  }
  return context.construct(context.type_of(container->arguments.front()), call.arguments);
}

/// `vector<Tensor> slots(3)`, whose elements are then assigned one by one.
bool make_slots(Context& context, ObjectId list, const ir::Type* type, const Value& count) {
  constexpr uint32_t kMostSlots = 16;
  const bool holds_tensors = type != nullptr && !type->arguments.empty() &&
                             type->kind == ir::TypeKind::kSequence &&
                             context.type_of(type->arguments.front()).kind == ir::TypeKind::kTensor;
  if (!holds_tensors || size_of(count) == 0 || size_of(count) > kMostSlots ||
      !context.heap[list].items.empty())
    return false;
  for (uint32_t i = 0; i < size_of(count); ++i) context.heap.append(list, {});
  return true;
}

void insert(Context& context, ObjectId id, const Call& call) {
  if (call.arguments.empty() && call.name != "emplace_back") return;
  note_changed(context, context.heap[id].keys);
  const Value& last = call.argument(call.arguments.size() - 1);
  if (is_one_of(call.name, "resize assign fill")) context.heap[id].is_ever_emptied = true;
  if (context.heap[id].is(ContainerKind::kMap)) {
    if (call.arguments.size() == 1) {
      add_pair(context, id, last);
    } else {
      add_entry(context, id, call.argument(0), last);
    }
    return;
  }
  if (call.name == "resize" && call.arguments.size() == 1 &&
      make_slots(context, id, call.self.type, last))
    return;
  if (!is_one_of(call.name, "push_back emplace_back")) context.heap[id].has_exact_items = false;
  if (last.is<Pointer>() && call.arguments.size() > 1 && is_one_of(call.name, "insert assign")) {
    append_range(context, id, last);
  } else if (call.name != "resize" || call.arguments.size() > 1) {
    context.heap.append(id, call.name.starts_with("emplace") ? emplaced(context, call) : last);
  }
}

/// `vector<Model>(5)`. A loop makes them, since one object stands for several.
void fill_with_new_objects(Context& context, ObjectId list, const ir::Type& type) {
  if (type.arguments.empty()) return;
  const ir::Type& element = context.type_of(type.arguments.front());
  const bool is_held =
      element.wrapper == ir::Wrapper::kNone || element.wrapper == ir::Wrapper::kModuleHolder;
  if (element.kind != ir::TypeKind::kClass || element.is_library || !is_held) return;
  context.repeat([&] { context.heap.append(list, context.construct(element, {})); });
}

Modelled entry_part(Context& context, const Call& call) {
  const Object& entry = context.heap[call.receiver()];
  if (entry.library_class != kMapEntry) return std::nullopt;
  return context.refer_to({entry.items[call.name == "key" ? 0 : 1].cell});
}

Modelled add_elements(Context& context, const Call& call) {
  const Object& object = context.heap[call.receiver()];
  for (const ObjectId id : call.self.value.objects()) insert(context, id, call);
  note_shown(context, call.argument(0));
  const auto* added = call.argument(0).as<Tensor>();
  if (added != nullptr && !object.is_ever_emptied) {
    note_kept(context, *added, [&](ScopeId loop) { return object.born_in < loop; });
  }
  return call.name == "emplace_back" && !object.items.empty()
             ? context.store.read(object.items.back().cell)
             : Value{};
}

Modelled remove_elements(Context& context, const Call& call) {
  for (const ObjectId id : call.self.value.objects()) {
    context.heap[id].has_exact_items = false;
    context.heap[id].is_ever_emptied = true;
    if (call.name.starts_with("pop") || call.name == "erase")
      context.heap[id].last_popped = context.recorder.tick();
    if (call.name == "swap") {
      context.buffers.give_away(call.self.value);
      context.buffers.give_away(call.argument(0));
    }
    if (call.name == "clear") note_changed(context, context.heap[id].size);
  }
  return Value{};
}

Modelled element_at(Context& context, const Call& call) {
  return context.refer_to(subscript(context, call.self.value, call.argument(0)));
}

Modelled end_element(Context& context, const Call& call) {
  const Value position = call.name == "front" ? Value::number(0) : Value{};
  return context.refer_to(context.heap.elements(call.self.value, position));
}

Modelled iterator(Context& context, const Call& call) {
  const Value& self = call.self.value;
  const ir::Type* type = call.self.type;
  const bool owns = type != nullptr && type->kind == ir::TypeKind::kSequence && !type->is_view &&
                    type->wrapper == ir::Wrapper::kNone;
  if (owns && call.self.place.empty() && call.receiver() >= context.statement_start)
    context.buffers.note_temporary(call.receiver());
  return Pointer{.target = iterated_items(context, self),
                 .searched = call.name == "find" ? lasting(context, self, &Object::keys) : 0,
                 .buffer = call.receiver()};
}

Modelled has_key(Context& context, const Call& call) {
  return holds_something(context, call.self.value);
}

Modelled is_empty(Context& context, const Call& call) {
  context.last_tested_container = call.receiver();
  // A buffer that is emptied again is no cache.
  const Object& list = context.heap[call.receiver()];
  if (list.is_ever_emptied) return Scalar{};
  Scalar test = negation(holds_something(context, call.self.value));
  // A list that this pass has gathered is seldom empty:
  //   for (auto& sample : samples) if (sample.has_boxes) boxes.push_back(sample.boxes);
  //   if (boxes.empty()) return torch::zeros({0, 4});
  const ScopeId loop = context.recorder.innermost_loop();
  if (loop != 0 && list.born_in >= loop && list.is(ContainerKind::kSequence) && !list.items.empty())
    test.rarity = {Reason::kNoData, true};
  return test;
}

Modelled mapped_values(Context& context, const Call& call) {
  return context.heap.make_sequence_of(context.store.read(context.heap.elements(call.self.value)));
}

/// A container that grows on every pass counts the passes, and clearing it resets the count:
///     losses.push_back(loss);
///     if (losses.size() >= window) { ...; losses.clear(); }
Modelled size(Context& context, const Call& call) {
  const Object& object = context.heap[call.receiver()];
  context.last_tested_container = call.receiver();
  if (object.library_class == kSizesClass && object.has_exact_items)
    return Value::number(static_cast<double>(object.items.size()));
  Scalar count{.counter_of = object.has_exact_items ? 0 : context.recorder.innermost_loop()};
  if (object.born_in >= count.counter_of) count.counter_of = 0;
  if (object.is(ContainerKind::kSequence)) {
    count.add_source(lasting(context, call.self.value, &Object::size));
  }
  return count;
}

}  // namespace

Value construct_container(Context& context, const ir::Type& type, llvm::ArrayRef<Operand> arguments,
                          bool is_braced) {
  const bool is_map = type.kind == ir::TypeKind::kMap;
  const bool is_tuple = type.kind == ir::TypeKind::kTuple;
  const Value first = arguments.empty() ? Value{} : arguments.front().value;
  const Object* source = arguments.size() == 1 ? context.heap.first(first) : nullptr;
  const bool holds_containers =
      !type.arguments.empty() && is_object(context.type_of(type.arguments.front()).kind);
  if (source != nullptr && !source->is_instance() && !(is_braced && holds_containers)) {
    return context.heap.copy(first);
  }
  const ObjectId id =
      context.heap.create(Container{is_map ? ContainerKind::kMap : ContainerKind::kSequence});
  if (is_tuple) {
    context.heap[id].kind = Container{ContainerKind::kTuple};
    for (size_t i = 0; i < std::max(arguments.size(), type.arguments.size()); ++i) {
      const bool is_given = i < arguments.size() && (arguments.size() > 1 || !first.is<Unknown>());
      context.heap.append(id, is_given ? arguments[i].value : Value{});
    }
  } else if (is_braced || arguments.empty() || first.is<Tensor>() ||
             (type.is_view && arguments.size() == 1 && first.is<Scalar>())) {
    for (const Operand& argument : arguments) {
      if (is_map) {
        add_pair(context, id, argument.value);
      } else {
        context.heap.append(id, argument.value);
      }
    }
  } else if (arguments.size() > 1 || !make_slots(context, id, &type, first)) {
    context.heap[id].has_exact_items = false;
    if (first.is<Pointer>()) append_range(context, id, first);
    if (first.is<Scalar>() && arguments.size() > 1) context.heap.append(id, arguments[1].value);
    if (first.is<Scalar>() && arguments.size() == 1) fill_with_new_objects(context, id, type);
  }
  return Value::object(id);
}

Place subscript(Context& context, const Value& container, const Value& key) {
  const auto* text = key.as<Text>();
  const CellId first_new = context.store.next_cell();
  for (const ObjectId id : container.objects()) {
    Object& object = context.heap[id];
    if (object.is(ContainerKind::kMap)) note_changed(context, object.keys);
    if (object.is(ContainerKind::kMap) && text != nullptr && text->constant &&
        object.field(*text->constant) == 0) {
      // It may be one of the entries that were added under keys that are not constants.
      const bool all_named = object.items.size() == object.fields.size();
      const Place others = all_named ? Place{} : context.heap.elements(Value::object(id));
      object.items.push_back({context.heap.field(id, *text->constant, context.store.read(others))});
    } else if (object.items.empty() && !object.is_instance()) {
      object.has_exact_items = false;
      object.items.push_back({context.store.allocate({})});
    }
  }
  // The entry stays for the other arms of a branch, so what each writes to it must be merged.
  context.store.backdate_from(first_new);
  return context.heap.elements(container, key);
}

Place iterated_items(Context& context, const Value& container) {
  Place items = context.heap.elements(container);
  const Object* object = context.heap.first(container);
  if (object == nullptr || !object->is(ContainerKind::kMap)) return items;
  for (CellId& cell : items) {
    const Value entry = context.heap.make(ContainerKind::kTuple, {Text{}});
    context.heap.first(entry)->items.push_back({cell});
    context.heap.first(entry)->library_class = kMapEntry;
    cell = context.store.allocate(entry);
  }
  return items;
}

Modelled call_container_method(Context& context, const Call& call) {
  static const Models methods = {
      {entry_part, "key value"},
      {add_elements,
       "push_back push_front push emplace emplace_back emplace_front insert insert_or_assign "
       "try_emplace assign resize fill"},
      {element_at, "at"},
      {end_element, "front back top"},
      {iterator, "begin end cbegin cend rbegin rend find data lower_bound"},
      {has_key, "count contains"},
      {is_empty, "empty"},
      {yield_self, "vec items pairs slice"},
      {mapped_values, "values"},
      {remove_elements, "clear erase pop pop_back pop_front swap"},
      {size, "size"},
  };
  return apply_model(methods, context, call);
}

Modelled call_search_for_pass(Context& context, const Call& call) {
  const Scalar* key = call.arguments.empty() ? nullptr : call.arguments.back().value.as<Scalar>();
  if (key == nullptr || key->counter_of == 0) return std::nullopt;
  constexpr Rarity kListed{Reason::kParticularPasses, true};
  const std::string_view name = torch::leaf_of(call.name);
  if (is_one_of(name, "count contains binary_search")) {
    Scalar is_held = holds_something(context, call.self.value);
    is_held.rarity = kListed;
    is_held.form = Form::kComparison;
    return is_held;
  }
  if (name != "find") return std::nullopt;
  const auto* start = call.argument(0).as<Pointer>();
  return Pointer{start != nullptr ? start->target : iterated_items(context, call.self.value),
                 kListed, lasting(context, call.self.value, &Object::keys)};
}

}  // namespace trainlint::analysis
