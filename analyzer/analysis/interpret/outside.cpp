#include <llvm/ADT/STLExtras.h>

#include <vector>

#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/datasets.h"
#include "analyzer/analysis/models/library_values.h"
#include "analyzer/analysis/models/modules.h"
#include "analyzer/analysis/models/tensor_options.h"
#include "analyzer/analysis/models/weights.h"

namespace trainlint::analysis {

using ir::TypeKind;

Value Interpreter::outside_value(const ir::Type& type, const ir::Unit& unit) {
  Value result = adapt_to_library_type({}, type);
  if (type.kind == TypeKind::kDevice && recorder.run().entry.is_library) {
    recorder.note_placement(Device::kGpu);
    return kChosenAtRunTime;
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
    forget_settings(id, 0);
    return Value::object(id);
  });
}

bool Interpreter::is_reassigned(ClassRef record, std::string_view field) {
  const auto [names, is_new] = reassigned_fields_.try_emplace(record.unit);
  const auto note_written = [&, &names = names->second](const ir::Node& node) {
    const bool writes =
        node.kind == ir::Kind::kAssign || (node.kind == ir::Kind::kUnary && node.name != "!");
    if (writes && node.children[0].kind == ir::Kind::kField) names.insert(node.children[0].name);
  };
  for (const ir::Function& function :
       is_new ? llvm::ArrayRef(record.unit->functions) : llvm::ArrayRef<ir::Function>()) {
    if (function.role != ir::FunctionRole::kConstructor) ir::walk(function.body, note_written);
  }
  return names->second.contains(field);
}

/// The unseen caller may have set the object's members and moved its modules. What only the
/// constructor of one of those modules sets is still as it was.
void Interpreter::forget_settings(ObjectId id, int depth) {
  constexpr int kDeepestModule = 8;
  if (heap[id].module() && depth <= 1) {
    change_weights(*this, id, [](Tensor& weights) {
      if (weights.device == Device::kCpu) weights.device = Device::kUnknown;
      if (weights.layout == Layout::kContiguous) weights.layout = Layout::kUnknown;
    });
  }
  if (!heap[id].record || depth > kDeepestModule) return;
  for (const auto& [name, cell] : std::vector(heap[id].fields)) {
    const Value held = store.read(cell);
    if (const Object* part = heap.first(held); part != nullptr && part->module()) {
      for (const ObjectId module : held.objects()) forget_settings(module, depth + 1);
    } else if (depth == 0 || !held.is<Scalar>() || is_reassigned(heap[id].record, name)) {
      heap.forget(cell, 1);
    }
  }
}

/// A library of command-line flags is handed a variable's address before `main` starts:
///     bool FLAGS_train = false;
///     static FlagRegisterer registered("train", &FLAGS_train);
bool Interpreter::is_registered_flag(GlobalRef variable) {
  const auto [names, is_new] = registered_flags_.try_emplace(variable.unit);
  const auto note_address = [&, &names = names->second](const ir::Node& node) {
    if (node.kind == ir::Kind::kUnary && node.name == "&") names.insert(node.children[0].name);
  };
  for (const ir::Node& global :
       is_new ? llvm::ArrayRef(variable.unit->globals) : llvm::ArrayRef<ir::Node>())
    ir::walk(global, note_address);
  return names->second.contains(variable->name);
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
