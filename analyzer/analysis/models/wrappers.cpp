#include "analyzer/analysis/models/wrappers.h"

#include "analyzer/analysis/models/scalars.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

using torch::is_one_of;

std::optional<Value> call_wrapper_method(Context& context, const Call& call) {
  const std::string_view name = call.name;
  const ir::Type* type = call.self.type;
  if (name == "load" && call.arguments.size() <= 1 && type != nullptr &&
      type->kind == ir::TypeKind::kBool) {
    return signal_of(call.self);
  }
  if (call.arguments.empty() && is_one_of(name, "get ptr value lock release load")) {
    return call.self.value;
  }
  if (name == "stop_requested") return Scalar{.when_signalled = true};
  if (name == "has_value") return presence_of(call.self);
  if (name == "is_empty") return negation(presence_of(call.self));
  if (name == "value_or") return join(call.self.value, call.argument(0));
  if (name == "exchange" && call.argument(0).constant()) {
    // Taking a request also clears it, so the atomic flag seldom differs from what is put back.
    context.assign(call.self, Scalar{});
    return Scalar{.odds = call.argument(0).constant() == 0 ? Odds::kRare : Odds::kUsual};
  }
  if (name == "store" && call.arguments.size() <= 2) {
    context.assign(call.self, call.argument(0));
    return Value{};
  }
  if (type == nullptr || type->wrapper == ir::Wrapper::kNone) return std::nullopt;
  if (name == "reset") {
    if (type->wrapper != ir::Wrapper::kPointer) context.destroy(call.self.value);
    context.assign(call.self, call.arguments.empty() ? Null{} : call.argument(0));
    return Value{};
  }
  if (name == "emplace" && type->wrapper == ir::Wrapper::kOptional) {
    Value built = context.emplace(*type, call.arguments);
    context.assign(call.self, built);
    return built;
  }
  return std::nullopt;
}

}  // namespace trainlint::analysis
