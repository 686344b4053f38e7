#include "analyzer/analysis/state/heap.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/state/recorder.h"

namespace trainlint::analysis {
namespace {

/// How far to follow objects inside objects, which may form a cycle.
constexpr int kMaxNesting = 3;

bool is_users_struct(const Object* object) {
  return object != nullptr && object->record && !object->module();
}

}  // namespace

ObjectId Heap::create(ObjectKind kind) {
  recorder_.run().births.push_back({recorder_.site, recorder_.scope()});
  Object& object = objects_.emplace_back();
  object.kind = std::move(kind);
  object.is_provisional = recorder_.is_exploring();
  object.born_in = recorder_.scope();
  return static_cast<ObjectId>(objects_.size() - 1);
}

Value Heap::make(ContainerKind kind, llvm::ArrayRef<Value> items) {
  const ObjectId id = create(Container{kind});
  for (const Value& item : items) append(id, item);
  return Value::object(id);
}

Value Heap::make_sequence_of(const Value& element) {
  Value sequence = make(ContainerKind::kSequence, {element});
  objects_.back().has_exact_items = false;
  return sequence;
}

Object* Heap::first(const Value& value) {
  const auto* held = value.as<Objects>();
  return held != nullptr && !held->ids.empty() ? &objects_[held->ids.front()] : nullptr;
}

CellId Heap::field(ObjectId id, std::string_view name, const Value& initial) {
  if (const CellId known = objects_[id].field(name)) return known;
  return objects_[id].fields.emplace_back(name, store_.allocate(initial)).second;
}

Value Heap::read_field(ObjectId id, std::string_view name) const {
  return store_.read(objects_[id].field(name));
}

void Heap::append(ObjectId id, const Value& value) {
  // Structs are kept apart for longer, so that forget_left_out() finds them.
  const size_t most_items = is_users_struct(first(value)) ? 512 : 64;
  Object& container = objects_[id];
  const bool is_provisional = recorder_.is_exploring() && !container.is_provisional;
  if (!recorder_.is_exploring()) std::erase_if(container.items, std::mem_fn(&Item::is_provisional));
  const bool is_uncertain = !recorder_.runs_once_since(container.born_in);
  if (is_uncertain) container.has_exact_items = false;
  container.last_filled = recorder_.tick();
  if (container.items.size() < most_items) {
    container.items.push_back({store_.allocate(value), is_provisional, is_uncertain});
    return;
  }
  container.has_exact_items = false;
  const CellId last = container.items.back().cell;
  container.items.back().is_uncertain = true;
  store_.write(last, join(store_.read(last), value));
}

Place Heap::elements(const Value& container, const Value& key) {
  Place place;
  const std::optional<double> index = key.constant();
  const auto* text = key.as<Text>();
  for (const ObjectId id : container.objects()) {
    const Object& object = objects_[id];
    if (const CellId named = text && text->constant ? object.field(*text->constant) : 0) {
      place.push_back(named);
    } else if (index && !object.is(ContainerKind::kMap) && object.has_exact_items && *index >= 0 &&
               *index < static_cast<double>(object.items.size())) {
      place.push_back(object.items[static_cast<size_t>(*index)].cell);
    } else {
      for (const Item& item : object.items) place.push_back(item.cell);
    }
  }
  if (place.size() > kMostAlternatives) {
    for (const CellId cell : llvm::drop_begin(place, kMostAlternatives)) forget_left_out(cell);
  }
  return place;
}

// A write to "any element" reaches only the first few, so the others keep no constants:
//   std::vector<Option> options = {...};  // more than kMostAlternatives of them
//   options[index_of(name)].value = text;
//   if (options[40].value == "cpu") ...   // must not be taken for its default
void Heap::forget_left_out(CellId element) {
  const Object* object = first(store_.read(element));
  if (!is_users_struct(object)) return;
  for (const auto& field : object->fields) forget(field.second, kMaxNesting);
}

void Heap::collect_tensors(const Value& value, llvm::SmallVectorImpl<Tensor>& tensors, int depth) {
  if (const auto* tensor = value.as<Tensor>()) tensors.push_back(*tensor);
  const Object* container = first(value);
  if (container == nullptr || container->module() || depth >= kMaxNesting) return;
  for (const CellId cell : elements(value)) collect_tensors(store_.read(cell), tensors, depth + 1);
}

Value Heap::copy(const Value& value) {
  if (!value.is<Objects>()) return value;
  Value result = value;
  for (ObjectId& id : result.as<Objects>()->ids) {
    const Object& original = objects_[id];
    const bool is_plain = !original.is_instance() || original.library_class.empty() ||
                          torch::is_settings_class(original.library_class);
    if (original.module() || original.closure() || !is_plain) continue;
    id = create(original.kind);
    Object& duplicate = objects_[id];
    duplicate.record = original.record;
    duplicate.library_class = original.library_class;
    duplicate.has_exact_items = original.has_exact_items;
    // What they hold is shared, since a struct cannot be told from a pointer to one here.
    for (const Item& item : original.items) {
      duplicate.items.push_back({store_.allocate(store_.read(item.cell))});
    }
    for (const auto& [name, cell] : original.fields) {
      const auto entry = std::ranges::find(original.items, cell, &Item::cell);
      duplicate.fields.emplace_back(name, entry != original.items.end()
                                              ? duplicate.items[entry - original.items.begin()].cell
                                              : store_.allocate(store_.read(cell)));
    }
  }
  return result;
}

void Heap::settle(Value& value) const {
  auto* held = value.as<Objects>();
  const auto is_provisional = [this](ObjectId id) { return objects_[id].is_provisional; };
  if (held != nullptr && held->ids.size() > 1 && !is_provisional(*llvm::max_element(held->ids))) {
    llvm::erase_if(held->ids, is_provisional);
  }
}

void Heap::forget(CellId cell, int depth) {
  Value value = store_.read(cell);
  if (auto* scalar = value.as<Scalar>()) {
    if (!scalar->constant && scalar->symbol == 0) return;
    scalar->constant.reset();
    scalar->symbol = 0;
    store_.write(cell, value);
  } else if (auto* tensor = value.as<Tensor>()) {
    tensor->forget_form();
    if (value != store_.read(cell)) store_.write(cell, value);
  } else if (value.is<Image>()) {
    store_.write(cell, Image{});
  } else if (value.is<Text>() || value.is<Null>()) {
    store_.write(cell, Unknown{});
  } else if (auto* options = value.as<Options>(); options && options->device && depth > 0) {
    options->device = Device::kGpu;
    options->may_be_cpu = true;
    store_.write(cell, value);
  } else if (depth < kMaxNesting) {
    for (const ObjectId id : value.objects()) {
      objects_[id].has_exact_items = objects_[id].is(ContainerKind::kTuple);
      for (const Item& item : objects_[id].items) {
        if (store_.read(item.cell).is<Tensor>()) forget(item.cell);
      }
      if (!objects_[id].record) continue;
      for (const auto& field : objects_[id].fields) forget(field.second, depth + 1);
    }
  }
}

}  // namespace trainlint::analysis
