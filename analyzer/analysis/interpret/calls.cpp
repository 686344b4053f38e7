#include <llvm/ADT/Hashing.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/conventions.h"
#include "analyzer/analysis/interpret/interpreter.h"
#include "analyzer/analysis/models/library.h"
#include "analyzer/analysis/models/raw_memory.h"
#include "analyzer/analysis/models/unread.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

using ir::TypeKind;

namespace {

/// As is done to an environment, a meter or a stopwatch. A smart pointer's `reset` only frees.
bool restarts_object(const ir::Node& call, const Operand& self) {
  const bool is_wrapper = call.owner.starts_with("std::") || torch::is_libtorch_name(call.owner);
  return follows(call.name, Convention::kRestarts) && !self.place.empty() && !is_wrapper &&
         !self.value.is<Tensor>();
}

}  // namespace

int Interpreter::fit(const Operand& argument, const ir::Type& parameter) {
  const Value& given = argument.value;
  if (parameter.kind == TypeKind::kUnknown || given.is<Unknown>() || given.is<Null>() ||
      given.is<Pointer>() || given.is<Image>()) {
    return 0;
  }
  bool fits = false;
  if (const Object* object = heap.first(given)) {
    if (object->record) {
      fits = parameter.is_library || resolver_.ancestor(object->record, parameter.name);
    } else if (object->is_instance()) {
      fits = parameter.is_library;
    } else {
      fits = is_container_or_callable(parameter.kind) || object->library_class == kBareList ||
             parameter.is_library;
    }
  } else if (given.is<Scalar>()) {
    fits = is_number(parameter.kind);
  } else if (given.is<Options>()) {
    fits = is_option(parameter.kind);
  } else {
    fits = parameter.kind == (given.is<Tensor>() ? TypeKind::kTensor : TypeKind::kText);
  }
  return fits ? 1 : -2;
}

FunctionRef Interpreter::resolve(std::string_view name, std::string_view signature,
                                 llvm::ArrayRef<Operand> arguments, ClassRef record) {
  // Everything that the choice depends on.
  llvm::hash_code key = llvm::hash_combine(llvm::StringRef(name), llvm::StringRef(signature),
                                           record.entity, frame_->unit);
  for (const Operand& argument : arguments) {
    key = llvm::hash_combine(key, argument.value.index());
    if (const Object* object = heap.first(argument.value)) {
      key = llvm::hash_combine(key, object->kind.index(), object->record.entity,
                               object->library_class.data());
    }
  }
  const auto [resolved, is_new] = resolved_.try_emplace(key);
  if (!is_new) return resolved->second;
  const auto total_fit = [&](FunctionRef candidate) {
    int total = 0;
    for (const auto& [argument, parameter] : llvm::zip(arguments, candidate->parameters)) {
      total += fit(argument, candidate.unit->types[parameter.type]);
    }
    return total;
  };
  const Wanted wanted{frame_->unit, signature, arguments.size(), total_fit};
  return resolved->second =
             record ? resolver_.method(record, name, wanted) : resolver_.function(name, wanted);
}

void Interpreter::note_declared_wait(const ir::Node& call) {
  const std::vector<std::string>& waiting = resolver_.input().waiting_functions;
  if (waiting.empty()) return;
  const bool is_method = call.kind == ir::Kind::kMethodCall;
  if (!llvm::is_contained(waiting, is_method ? call.owner + "::" + call.name : call.name)) return;
  recorder.record({.kind = OpKind::kOther, .wait = Wait::kValue, .name = torch::leaf_of(call.name)},
                  Launch::kNone);
}

Operand Interpreter::call_result(llvm::function_ref<Value()> call) {
  Place outer = std::exchange(referenced, {});
  Value result = call();
  return {std::move(result), std::exchange(referenced, std::move(outer))};
}

Value Interpreter::function_call(const ir::Node& node) {
  const Operands arguments = operands(node.children);
  point_at(node);
  Value result;
  if (node.has(ir::kKernelLaunch)) {
    recorder.note_placement(Device::kGpu);
    note_pointers_handed(*this, {}, arguments);
    recorder.record(
        {.kind = OpKind::kRawAccess, .name = node.name, .result = {{.device = Device::kGpu}}},
        Launch::kHeavy);
  } else if (const FunctionRef callee = node.has(ir::kLibrary)
                                            ? FunctionRef{}
                                            : resolve(node.name, node.signature, arguments)) {
    // In a template, `Base::method(x)` is not yet known to be a method call.
    result =
        invoke(callee, callee->role == ir::FunctionRole::kFree ? Value{} : frame_->self, arguments);
  } else {
    result = call_library_function(*this, {node.name, {}, arguments, &node, &type_of(node.type)});
  }
  note_declared_wait(node);
  if (node.has(ir::kNoReturn)) flow_ = Flow::kThrow;
  return result;
}

std::optional<Value> Interpreter::call_function(std::string_view name,
                                                llvm::ArrayRef<Operand> arguments) {
  const FunctionRef callee = resolve(name, {}, arguments);
  return callee ? std::optional(invoke(callee, {}, arguments)) : std::nullopt;
}

Value Interpreter::method_call(const ir::Node& node) {
  Operand self = dereferenced(operand(node.children[0]));
  const Operands arguments = operands(llvm::ArrayRef(node.children).drop_front());
  point_at(node);
  // The algorithms of `std::ranges` are objects.
  if (const ir::Node& object = node.children[0];
      object.kind == ir::Kind::kGlobal && object.name.starts_with("std::ranges::")) {
    return call_library_function(*this, {object.name, {}, arguments, &object, &type_of(node.type)});
  }
  if (restarts_object(node, self)) recorder.note_fresh_start(self.place.front());
  Value result = dispatch({node.name, std::move(self), arguments, &node, &type_of(node.type)});
  note_declared_wait(node);
  return result;
}

Value Interpreter::call_method(const Value& object, std::string_view name,
                               llvm::ArrayRef<Operand> arguments) {
  return dispatch({name, {object}, arguments});
}

Value Interpreter::dispatch(Call call) {
  if (call.self.value.is<Unknown>() || call.self.value.is<Null>()) {
    if (std::optional<Value> result = call_on_unknown_object(call)) return *result;
  }
  ObjectIds receivers = call.self.value.objects();
  if (receivers.empty()) return call_library_method(*this, call);
  // After a downcast such as `list[i]->as<Block>()`, the receiver is one of that class.
  if (const ir::Type* type = call.self.type;
      receivers.size() > 1 && type != nullptr && type->kind == TypeKind::kClass) {
    const auto is_other = [&](ObjectId id) { return !is_instance({Value::object(id)}, *type); };
    const bool is_common_base = type->is_library && !type->name.ends_with("Impl");
    if (!is_common_base && !llvm::all_of(receivers, is_other)) llvm::erase_if(receivers, is_other);
  }
  // A wrapper's own methods are about the variable, whichever object it holds.
  if (torch::is_one_of(call.name, "has_value is_empty") && call.arguments.empty() &&
      (call.node == nullptr || call.node->owner.empty() || call.node->has(ir::kLibrary))) {
    return call_library_method(*this, call);
  }
  return each_of(receivers.size(), [&](size_t i) { return dispatch_to(receivers[i], call); });
}

/// Supplies an object of the declared class for a receiver whose origin was not seen.
std::optional<Value> Interpreter::call_on_unknown_object(Call& call) {
  if (call.node == nullptr) return std::nullopt;
  const bool is_library = call.node->has(ir::kLibrary);
  const bool on_wrapper =
      is_library && (call.node->owner.starts_with("std::") ||
                     (call.node->owner == "torch::nn::ModuleHolder" && call.name != "operator()"));
  if (on_wrapper || torch::is_one_of(call.name, "reset emplace has_value is_empty"))
    return std::nullopt;
  const ir::Type* type = call.self.type;
  if (type != nullptr && type->kind == TypeKind::kTensor && call.name == "defined" &&
      call.self.value.is<Null>()) {
    return Value::number(0);
  }
  if (type != nullptr && (type->kind == TypeKind::kClass || type->kind == TypeKind::kTensor)) {
    call.self.value = outside_value(*type, *frame_->unit);
  } else if (!is_library && !call.node->owner.empty()) {
    call.self.value =
        outside_value({.kind = TypeKind::kClass, .name = call.node->owner}, *frame_->unit);
  }
  if (call.self.value.is<Objects>() || is_library || call.node->signature.empty())
    return std::nullopt;
  const FunctionRef callee =
      resolve(call.node->owner + "::" + call.node->name, call.node->signature, call.arguments);
  return callee ? std::optional(invoke(callee, {}, call.arguments)) : std::nullopt;
}

/// Whether the call is behind a downcast that fails for this object:
///     for (auto& part : model->modules())
///       if (auto* block = part->as<Block>())
///         block->fuse();
bool Interpreter::is_of_another_class(const Object& object, const ir::Node& call) {
  const auto is_template = [](std::string_view name) { return name.ends_with('>'); };
  if (!object.module() || call.signature.empty() || is_template(call.owner)) return false;
  if (!resolver_.record(call.owner, *frame_->unit)) return false;
  return !is_template(object.record->name) && !resolver_.ancestor(object.record, call.owner);
}

Value Interpreter::dispatch_to(ObjectId id, Call call) {
  const Object& object = heap[id];
  const ir::Node* node = call.node;
  if (object.closure() && call.name == "operator()") {
    return call_closure(*object.closure(), call.arguments);
  }
  call.self.value = Value::object(id);
  const bool is_static = node != nullptr && node->has(ir::kQualified);
  const bool is_library = node != nullptr && node->has(ir::kLibrary);
  const std::string_view signature = node != nullptr ? node->signature : std::string_view();
  if (object.record && !(is_static && (is_library || torch::is_libtorch_name(node->owner)))) {
    const ClassRef named = is_static ? resolver_.ancestor(object.record, node->owner) : ClassRef{};
    if (const FunctionRef method =
            resolve(call.name, signature, call.arguments, named ? named : object.record)) {
      if (call.name == "step" && torch::is_optimizer_class(object.library_class)) {
        call_library_method(*this, {call.name, call.self, {}});
      }
      return invoke(method, call.self.value, call.arguments);
    }
    if (const CellId member = object.field(call.name); member != 0 && signature.empty()) {
      return call_value(store.read(member), call.arguments);
    }
    const bool is_declared =
        !signature.empty() || (call.name == "forward" && object.module() &&
                               object.module()->info.role == torch::ModuleRole::kBase);
    if (is_declared && node != nullptr && is_of_another_class(object, *node)) return {};
    if (is_declared) {
      Operands handed(call.arguments.begin(), call.arguments.end());
      handed.push_back({call.self.value});
      forget_receiver(*this, call.self.value, signature);
      return call_unread(*this, call.name, handed, call.result);
    }
  }
  return call_library_method(*this, call);
}

Value Interpreter::call_closure(const Closure& closure, llvm::ArrayRef<Operand> arguments) {
  const ir::Node& code = *closure.code.node;
  if (closure.is_bound) {
    return call_method(closure.self, torch::leaf_of(code.name), arguments);
  }
  if (code.kind == ir::Kind::kLambda) {
    return activate({.unit = closure.code.unit,
                     .function = closure.code.function,
                     .self = closure.self,
                     .slots = closure.captured},
                    code.children[2], code.children[0].children, arguments, nullptr);
  }
  if (code.has(ir::kLibrary)) {
    const std::string_view owner = llvm::StringRef(code.name).rsplit("::").first;
    if (!arguments.empty() && (torch::is_optimizer_class(owner) || torch::find_module(owner)))
      return call_method(arguments.front().value, torch::leaf_of(code.name),
                         arguments.drop_front());
    return call_library_function(*this, {code.name, {}, arguments, &code});
  }
  const auto find = [&](llvm::ArrayRef<Operand> given) {
    FunctionRef found;
    in_frame({.unit = closure.code.unit}, [&] {
      found = resolve(code.name, {}, given);
      return Value{};
    });
    return found;
  };
  // A pointer to a method takes its object first.
  const FunctionRef method = arguments.empty() ? FunctionRef{} : find(arguments.drop_front());
  if (method && method->role == ir::FunctionRole::kMethod) {
    const Value& self = arguments.front().value;
    return self.is<Objects>() ? call_method(self, torch::leaf_of(code.name), arguments.drop_front())
                              : invoke(method, self, arguments.drop_front());
  }
  const FunctionRef function = find(arguments);
  // A method's address that is handed on with no object, as to a Python binding, is not a call.
  if (!function || (function->role == ir::FunctionRole::kMethod && arguments.empty() &&
                    !closure.self.is<Objects>()))
    return {};
  return invoke(function, closure.self, arguments);
}

}  // namespace trainlint::analysis
