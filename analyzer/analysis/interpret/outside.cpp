#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/datasets.h"
#include "analyzer/analysis/models/library_values.h"
#include "analyzer/analysis/models/modules.h"
#include "analyzer/analysis/models/weights.h"

namespace trainlint::analysis {

using ir::TypeKind;

Value Interpreter::outside_value(const ir::Type& type, const ir::Unit& unit) {
  Value result = adapt_to_library_type({}, type);
  if (type.kind == TypeKind::kDevice && recorder.run().entry.is_library) {
    recorder.note_placement(Device::kGpu);
    return Options{.device = Device::kGpu};
  }
  if (type.kind != TypeKind::kClass) return result;
  if (type.name == "torch::data::Example") {
    const Tensor loaded{{.device = Device::kCpu}};
    return make_example(*this, loaded, loaded);
  }
  if (type.is_library) {
    const std::optional<torch::ModuleInfo> module = torch::find_module(type.name);
    if (!module) return result;
    result = make_script_module(*this, Device::kUnknown);
    if (module->role == torch::ModuleRole::kLayer) heap.first(result)->module()->info = *module;
    change_weights(*this, result.objects().front(), {.layout = Layout::kUnknown});
  }
  const bool is_pointer =
      type.wrapper == ir::Wrapper::kPointer || type.wrapper == ir::Wrapper::kOwner;
  for (const ClassRef record : resolver_.concrete_classes(type.name, unit, is_pointer)) {
    const Value object = outside_object(record);
    if (object.is<Objects>()) result = result.is<Objects>() ? join(result, object) : object;
  }
  result.may_be_null = type.wrapper != ir::Wrapper::kNone;
  return result;
}

/// One object per class stands for all that were made out of sight. Its constructor shows what it
/// holds; its settings, and where its modules were moved to, are unknown.
Value Interpreter::outside_object(ClassRef record) {
  if (const auto known = outside_objects_.find(record.entity); known != outside_objects_.end()) {
    return known->second;
  }
  return in_the_past([&] {
    const ObjectId id = heap.create(Record{});
    heap[id].record = record;
    heap[id].is_provisional = false;
    outside_objects_[record.entity] = Value::object(id);
    FunctionRef fullest;
    for (const FunctionRef candidate :
         resolver_.overloads(record->name + "::(constructor)", {}, *record.unit)) {
      const bool copies = candidate->parameters.size() == 1 &&
                          candidate.unit->types[candidate->parameters[0].type].name == record->name;
      if (!copies && (!fullest || candidate->parameters.size() > fullest->parameters.size())) {
        fullest = candidate;
      }
    }
    run_constructor(id, record, fullest ? outside_arguments(fullest) : Operands(),
                    fullest ? fullest->signature : std::string_view());
    for (const auto& field : heap[id].fields) heap.forget(field.second, 1);
    if (heap[id].module()) {
      change_weights(*this, id, [](Tensor& weights) {
        if (weights.device == Device::kCpu) weights.device = Device::kUnknown;
        if (weights.layout == Layout::kContiguous) weights.layout = Layout::kUnknown;
      });
    }
    return Value::object(id);
  });
}

Operands Interpreter::outside_arguments(FunctionRef function) {
  Operands arguments;
  for (const ir::Node& parameter : function->parameters) {
    Value argument = outside_value(function.unit->types[parameter.type], *function.unit);
    // A step function's integers may well count its calls.
    auto* number = argument.as<Scalar>();
    if (number != nullptr && function.unit->types[parameter.type].kind == TypeKind::kInteger) {
      number->counter_of = recorder.innermost_loop();
    }
    arguments.push_back({std::move(argument)});
  }
  return arguments;
}

}  // namespace trainlint::analysis
