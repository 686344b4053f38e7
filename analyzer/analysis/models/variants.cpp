#include "analyzer/analysis/models/variants.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/models/modules.h"
#include "analyzer/analysis/models/weights.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {
namespace {

using torch::ModuleRole;

constexpr std::string_view kVariantClass = "std::variant";

/// Where the type is not known, a class's instance is at least no tuple.
bool is_variant(Context& context, const Operand& operand) {
  if (operand.type != nullptr && operand.type->kind != ir::TypeKind::kUnknown)
    return operand.type->name == kVariantClass;
  const Object* held = context.heap.first(operand.value);
  return held != nullptr && held->is_instance();
}

bool may_have_type(Context& context, ObjectId id, const ir::Type& type) {
  const Object& object = context.heap[id];
  if (type.kind == ir::TypeKind::kUnknown) return true;
  if (type.kind != ir::TypeKind::kClass) {
    return is_container_or_callable(type.kind) &&
           (type.kind == ir::TypeKind::kFunction || !object.is_instance());
  }
  if (!type.is_library) return context.is_instance({Value::object(id)}, type);
  const std::optional<torch::ModuleInfo> wanted = torch::find_module(type.name);
  if (!wanted || !object.module()) return !wanted;
  // A script module also stands for any module that was made out of sight.
  if (object.module()->info.role == ModuleRole::kScript) return true;
  if (wanted->role == ModuleRole::kScript) return false;
  return wanted->role == ModuleRole::kBase || type.name == kErasedModuleClass ||
         object.library_class.empty() || object.library_class == type.name;
}

/// Unknown if the variant was not seen to hold that type, since unread code may have put it there.
Value alternative(Context& context, Value held, const ir::Type* type) {
  auto* objects = held.as<Objects>();
  if (objects == nullptr || type == nullptr) return held;
  llvm::erase_if(objects->ids, [&](ObjectId id) { return !may_have_type(context, id, *type); });
  return objects->ids.empty() ? Value{} : held;
}

/// Whether the variant holds that type. Only modules settle it, since host code that is not
/// followed may replace anything else.
std::optional<bool> holds(Context& context, const Value& held, const ir::Type* type) {
  const ObjectIds ids = held.objects();
  const auto is_known_module = [&](ObjectId id) {
    const Module* module = context.heap[id].module();
    return module != nullptr && module->info.role != ModuleRole::kScript &&
           !parameters_of(context, id).is_unread;
  };
  if (type == nullptr || type->kind != ir::TypeKind::kClass || ids.empty() || held.may_be_null ||
      !llvm::all_of(ids, is_known_module))
    return std::nullopt;
  if (alternative(context, held, type).is<Unknown>()) return false;
  const auto is_exactly = [&](ObjectId id) {
    const Object& object = context.heap[id];
    return (object.record ? std::string_view(object.record->name) : object.library_class) ==
           type->name;
  };
  return llvm::all_of(ids, is_exactly) ? std::optional(true) : std::nullopt;
}

Modelled holds_alternative(Context& context, const Call& call) {
  if (call.arguments.size() != 2) return std::nullopt;
  const std::optional<bool> answer = holds(context, call.argument(0), call.arguments[1].type);
  return answer ? Value::number(*answer ? 1 : 0) : Value{};
}

Modelled get(Context& context, const Call& call) {
  const Operand& variant = call.arguments.front();
  if (!is_variant(context, variant)) return std::nullopt;
  // It would throw, so calls on the result must do nothing.
  if (holds(context, variant.value, call.result) == false)
    return Value::object(context.heap.create(Record{}));
  const Value held = alternative(context, variant.value, call.result);
  return held == variant.value && !variant.place.empty() ? context.refer_to(variant.place) : held;
}

Modelled get_if(Context& context, const Call& call) {
  const std::optional<bool> is_held = holds(context, call.argument(0), call.result);
  if (is_held == false) return Null{};
  Value held = alternative(context, call.argument(0), call.result);
  held.may_be_null = !is_held.has_value();
  return held;
}

/// Only a lambda takes every alternative with one body.
Modelled visit(Context& context, const Call& call) {
  const Object* visitor = context.heap.first(call.argument(0));
  if (visitor == nullptr || !visitor->is_callable()) return std::nullopt;
  Operands held;
  for (const Operand& variant : call.arguments.drop_front())
    held.push_back({variant.value, variant.place});
  return context.call_value(call.argument(0), held);
}

}  // namespace

Modelled call_variant_function(Context& context, const Call& call) {
  static const Models functions = {
      {holds_alternative, "holds_alternative"},
      {get, "get"},
      {get_if, "get_if"},
      {visit, "visit"},
  };
  if (call.arguments.empty() || !call.name.starts_with("std::")) return std::nullopt;
  return apply_model(functions, context, call);
}

Modelled call_variant_method(Context& context, const Call& call) {
  if (call.node == nullptr || call.node->owner != kVariantClass) return std::nullopt;
  if (call.name == "emplace" && call.result != nullptr) {
    Value built = context.construct(*call.result, call.arguments);
    context.assign(call.self, built);
    return built;
  }
  if (call.name == "swap" && call.arguments.size() == 1) {
    context.assign(call.self, call.argument(0));
    context.assign(call.arguments[0], call.self.value);
  }
  return Value{};
}

}  // namespace trainlint::analysis
