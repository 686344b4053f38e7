#include "analyzer/analysis/models/wrappers.h"

#include "analyzer/analysis/models/scalars.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {

namespace {

ir::Wrapper wrapper_of(const Call& call) {
  return call.self.type != nullptr ? call.self.type->wrapper : ir::Wrapper::kNone;
}

Modelled held_value(Context& /*context*/, const Call& call) {
  return call.arguments.empty() ? Modelled(call.self.value) : std::nullopt;
}

Modelled load(Context& context, const Call& call) {
  const bool is_flag = call.self.type != nullptr && call.self.type->kind == ir::TypeKind::kBool;
  if (is_flag && call.arguments.size() <= 1) return signal_of(call.self);
  return held_value(context, call);
}

Modelled store(Context& context, const Call& call) {
  if (call.arguments.size() > 2) return std::nullopt;
  context.assign(call.self, call.argument(0));
  return Value{};
}

/// Taking a request also clears it, so the flag seldom differs from what is put back:
///     if (save_requested.exchange(false)) {
///       save();
///     }
Modelled exchange(Context& context, const Call& call) {
  if (!call.argument(0).constant()) return std::nullopt;
  context.assign(call.self, Scalar{});
  return Scalar{.rarity = {Reason::kTakenRequest, call.argument(0).constant() == 0}};
}

Modelled stop_requested(Context& /*context*/, const Call& /*call*/) {
  return Scalar{.rarity = {Reason::kRequest, true}};
}

Modelled has_value(Context& /*context*/, const Call& call) { return presence_of(call.self); }

Modelled is_empty(Context& /*context*/, const Call& call) {
  return negation(presence_of(call.self));
}

Modelled value_or(Context& /*context*/, const Call& call) {
  return join(call.self.value, call.argument(0));
}

Modelled reset(Context& context, const Call& call) {
  if (wrapper_of(call) == ir::Wrapper::kNone) return std::nullopt;
  if (wrapper_of(call) != ir::Wrapper::kPointer) context.destroy(call.self.value);
  context.assign(call.self, call.arguments.empty() ? Null{} : call.argument(0));
  return Value{};
}

Modelled emplace(Context& context, const Call& call) {
  if (wrapper_of(call) != ir::Wrapper::kOptional) return std::nullopt;
  Value built = context.emplace(*call.self.type, call.arguments);
  context.assign(call.self, built);
  return built;
}

}  // namespace

Modelled call_wrapper_method(Context& context, const Call& call) {
  static const Models methods = {
      {held_value, "get ptr value lock release"},
      {load, "load"},
      {store, "store"},
      {exchange, "exchange"},
      {stop_requested, "stop_requested"},
      {has_value, "has_value"},
      {is_empty, "is_empty"},
      {value_or, "value_or"},
      {reset, "reset"},
      {emplace, "emplace"},
  };
  return apply_model(methods, context, call);
}

}  // namespace trainlint::analysis
