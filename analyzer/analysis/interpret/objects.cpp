#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/library_values.h"
#include "analyzer/analysis/models/opencv.h"
#include "analyzer/analysis/models/runtime.h"
#include "analyzer/analysis/models/unread.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {

using ir::TypeKind;
using ir::Wrapper;

Value Interpreter::construction(const ir::Node& node, const ir::Type& type) {
  const Operands arguments = operands(node.children);
  point_at(node);
  if (node.has(ir::kCopy) && arguments.size() == 1) {
    return type.wrapper == Wrapper::kNone ? heap.copy(arguments[0].value) : arguments[0].value;
  }
  for (const Operand& argument : arguments) {
    if (type.name != kMatrixClass) buffers.note_holder(argument.value, 0);
  }
  return construct(type, arguments, &node);
}

Value Interpreter::construct(const ir::Type& type, llvm::ArrayRef<Operand> arguments) {
  return construct(type, arguments, nullptr);
}

Value Interpreter::emplace(const ir::Type& type, llvm::ArrayRef<Operand> arguments) {
  if (type.kind != TypeKind::kClass || type.is_library)
    return construct_library_value(*this, type, arguments, false);
  const ClassRef record = resolver_.record(type.name, *frame_->unit);
  return record ? new_object(record, arguments, {}) : Value{};
}

bool Interpreter::is_instance(const Operand& operand, const ir::Type& type) {
  if (operand.type != nullptr && operand.type->kind == TypeKind::kClass &&
      operand.type->name == type.name) {
    return true;
  }
  const Object* object = heap.first(operand.value);
  if (object == nullptr) return false;
  return object->record ? static_cast<bool>(resolver_.ancestor(object->record, type.name))
                        : object->library_class == type.name;
}

Value Interpreter::construct(const ir::Type& type, llvm::ArrayRef<Operand> arguments,
                             const ir::Node* node) {
  const bool has_one = arguments.size() == 1;
  if (type.wrapper != Wrapper::kNone) {
    // A deleter with nothing to delete makes a scope guard.
    if (arguments.size() == 2 && !arguments[0].value.is<Objects>() &&
        type.kind == TypeKind::kVoid && arguments[1].value.is<Objects>())
      return make_exit_guard(*this, arguments[1].value);
    if (has_one && arguments[0].value.is<Null>()) return Null{};
    if (type.wrapper != Wrapper::kModuleHolder) {
      return arguments.empty() ? Null{} : adapt(arguments[0].value, type);
    }
  }
  const std::string_view signature =
      node != nullptr && type.wrapper == Wrapper::kNone ? node->signature : std::string_view();
  const bool is_braced = node != nullptr && node->has(ir::kBraced);
  const bool is_list = is_braced && type.name == "torch::detail::TensorDataContainer";
  if (type.kind == TypeKind::kClass && has_one && signature.empty() && !is_list &&
      is_instance(arguments[0], type)) {
    const bool copies = type.wrapper == Wrapper::kNone && !arguments[0].place.empty();
    return copies ? heap.copy(arguments[0].value) : arguments[0].value;
  }
  if (type.kind != TypeKind::kClass || type.is_library) {
    return construct_library_value(*this, type, arguments, is_braced);
  }
  const ClassRef record = resolver_.record(type.name, *frame_->unit);
  return record ? new_object(record, arguments, signature)
                : call_unread(*this, type.name, arguments, nullptr);
}

Value Interpreter::default_value(const ir::Type& type) {
  const bool is_indeterminate = (is_plain(type.kind) && type.kind != TypeKind::kText) ||
                                type.kind == TypeKind::kUnknown ||
                                type.wrapper == Wrapper::kPointer;
  const bool is_shared = type.wrapper == Wrapper::kPointer && type.kind == TypeKind::kClass;
  if (is_shared) return Null{};
  return is_indeterminate || type.is_reference ? Value{} : construct(type, {});
}

Value Interpreter::new_object(ClassRef record, llvm::ArrayRef<Operand> arguments,
                              std::string_view signature) {
  // Past this many, objects of one class in one context share the last of them.
  constexpr unsigned kObjectsPerContext = 256;
  constexpr unsigned kDeepestNesting = 8;
  Summary& summary = summaries_[context_key(record.entity, {})];
  if (summary.times_entered++ >= kObjectsPerContext) {
    note_stand_ins(*this, summary.result);
    return summary.result;
  }
  if (running_constructors_.lookup(record.entity) >= kDeepestNesting) return {};
  const ObjectId id = heap.create(Record{});
  heap[id].record = record;
  ++running_constructors_[record.entity];
  run_constructor(id, record, arguments, signature);
  --running_constructors_[record.entity];
  flow_ = Flow::kNormal;
  return summary.result = Value::object(id);
}

void Interpreter::run_constructor(ObjectId id, ClassRef record, llvm::ArrayRef<Operand> arguments,
                                  std::string_view signature) {
  FunctionRef constructor;
  in_frame({.unit = record.unit}, [&] {
    constructor = resolve(record->name + "::(constructor)", signature, arguments);
    return Value{};
  });
  if (constructor) {
    invoke(constructor, Value::object(id), arguments);
    return;
  }
  const std::vector<ClassRef> bases = resolver_.bases(record);
  const auto starts_with_base = [&](ClassRef base) {
    const Object* given = arguments.empty() ? nullptr : heap.first(arguments.front().value);
    return given != nullptr && given->record && given->record->name == base->name;
  };
  const bool is_aggregate = !bases.empty() && starts_with_base(bases.front());
  if (!record->has_constructor && !arguments.empty() && !record->bases.empty() && !is_aggregate) {
    // Inherited constructors.
    if (bases.empty()) {
      initialize_library_base(*this, id, record.unit->types[record->bases[0]].name, arguments);
    } else if (built_bases_.insert({bases[0].entity, id}).second) {
      run_constructor(id, bases[0], arguments, {});
    }
    for (const ir::Node& field : record->fields) initialize_field(id, record, field, nullptr);
    return;
  }
  initialize_members(id, record, {});
  if (record->has_constructor) {
    for (const auto& field : heap[id].fields) heap.forget(field.second, 1);
    call_unread(*this, record->name, arguments, nullptr);
    return;
  }
  // An aggregate's bases come first.
  for (const ClassRef base : bases) {
    if (!starts_with_base(base)) break;
    for (const auto& [name, cell] : heap.first(arguments.front().value)->fields)
      store.write(heap.field(id, name), store.read(cell));
    arguments = arguments.drop_front();
  }
  for (const auto& [i, argument] : llvm::enumerate(arguments)) {
    const bool is_named = argument.node != nullptr && argument.node->kind == ir::Kind::kDesignated;
    const auto field = llvm::find_if(
        record->fields, [&, position = i, given = &argument](const ir::Node& candidate) {
          return is_named ? candidate.name == given->node->name
                          : static_cast<size_t>(&candidate - record->fields.data()) == position;
        });
    if (field == record->fields.end()) continue;
    store.write(heap.field(id, field->name),
                adapt_to_library_type(argument.value, record.unit->types[field->type]));
  }
}

void Interpreter::initialize_members(ObjectId id, ClassRef record,
                                     llvm::ArrayRef<ir::Node> initializers) {
  const auto written_for = [&](const std::string& name, bool is_field) -> const ir::Node* {
    const auto* found = llvm::find_if(initializers, [&](const ir::Node& initializer) {
      if (is_field != (initializer.kind == ir::Kind::kDesignated)) return false;
      return is_field ? initializer.name == name
                      : without_template_arguments(type_of(initializer.type).name) ==
                            without_template_arguments(name);
    });
    return found != initializers.end() ? found : nullptr;
  };
  if (const ir::Node* delegation = written_for(record->name, false)) {
    run_constructor(id, record, operands(delegation->children), delegation->signature);
    return;
  }
  for (const ir::TypeId base_id : record->bases) {
    const ir::Type& base = record.unit->types[base_id];
    const ir::Node* written = written_for(base.name, false);
    const Operands arguments = written != nullptr ? operands(written->children) : Operands();
    const ClassRef parent =
        base.is_library ? ClassRef{} : resolver_.record(base.name, *record.unit);
    if (base.is_library) initialize_library_base(*this, id, base.name, arguments);
    if (parent && built_bases_.insert({parent.entity, id}).second) {
      run_constructor(id, parent, arguments,
                      written != nullptr ? written->signature : std::string_view());
    }
  }
  for (const ir::Node& field : record->fields) {
    const ir::Node* written = written_for(field.name, true);
    initialize_field(id, record, field, written != nullptr ? written->children.data() : nullptr);
  }
}

void Interpreter::initialize_field(ObjectId id, ClassRef record, const ir::Node& field,
                                   const ir::Node* written) {
  const ir::Type& type = record.unit->types[field.type];
  const Frame in_class{
      .unit = record.unit, .function = frame_->function, .self = Value::object(id)};
  Operand initial;
  if (written != nullptr && written->kind == ir::Kind::kConstruct && written->type == 0) {
    // Read from tokens, so the arguments are there and the type is not.
    const Operands arguments = operands(written->children);
    point_at(*written);
    initial =
        type.is_reference && arguments.size() == 1
            ? arguments[0]
            : Operand{in_frame(in_class, [&] { return construct(type, arguments, written); })};
  } else if (written != nullptr) {
    initial = operand(*written);
  } else {
    initial.value = in_frame(in_class, [&] {
      recorder.site.statement = &field;
      point_at(field);
      return field.children.empty() ? default_value(type) : value(field.children[0]);
    });
  }
  if (type.is_reference && initial.place.size() == 1 && heap[id].field(field.name) == 0) {
    heap[id].fields.emplace_back(field.name, initial.place.front());
    return;
  }
  const Value adapted = in_frame(in_class, [&] { return adapt(initial.value, type); });
  store.write(heap.field(id, field.name), adapted);
  buffers.note_holder(adapted, 0);
}

void Interpreter::destroy(const Value& value) {
  const ObjectIds ids = value.objects();
  const Flow flow = std::exchange(flow_, Flow::kNormal);
  each_of(ids.size(), [&](size_t i) {
    if (heap[ids[i]].record && !heap[ids[i]].module()) run_destructors(ids[i], heap[ids[i]].record);
    leave_guard(*this, ids[i]);
    return Value{};
  });
  flow_ = flow;
}

void Interpreter::run_destructors(ObjectId id, ClassRef record) {
  if (!running_destructors_.insert({record.entity, id}).second) return;
  if (const FunctionRef own = resolver_.destructor(record)) invoke(own, Value::object(id), {});
  for (const ir::Node& field : llvm::reverse(record->fields)) {
    const ir::Type& type = record.unit->types[field.type];
    const bool is_owned =
        type.kind == TypeKind::kClass && !type.is_reference && type.wrapper != Wrapper::kPointer;
    if (is_owned) destroy(heap.read_field(id, field.name));
  }
  for (const ClassRef base : resolver_.bases(record)) run_destructors(id, base);
  running_destructors_.erase({record.entity, id});
}

}  // namespace trainlint::analysis
