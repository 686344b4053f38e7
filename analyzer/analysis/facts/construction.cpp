#include "analyzer/analysis/facts/construction.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"

namespace trainlint::analysis {

Birth where_size_is_given(const Facts& facts, const BuiltLayer& layer, bool output) {
  const ScopeId giver = layer.size_given_by[output ? 1 : 0];
  const bool is_shared = llvm::any_of(facts.run().layers, [&](const BuiltLayer& other) {
    const ScopeId theirs = other.size_given_by[output ? 1 : 0];
    return other.birth.site.node == layer.birth.site.node &&
           facts.scope(theirs).site.node != facts.scope(giver).site.node;
  });
  return giver != 0 && is_shared ? Birth{facts.scope(giver).site, facts.scope(giver).parent}
                                 : layer.birth;
}

ScopeId loop_over_same_model(const Facts& facts, ScopeId scope, const Tensor& parameters) {
  const ScopeId loop = facts.loop_around(scope);
  if (loop == 0 || facts.scope(loop).is_unseen_loop() || !facts.trains(loop)) return 0;
  const ScopeId birth = facts.run().births[parameters.owner].scope;
  if (parameters.owner == 0 || birth >= loop) return 0;
  // Models that an earlier loop made are an ensemble, and each pass may take another.
  if (!facts.is_inside(loop, facts.loop_around(birth))) return 0;
  const auto replaces = [&](const Operation& other) {
    const bool is_own = other.result.owner == parameters.owner;
    return ((other.kind == OpKind::kLoadModel || other.kind == OpKind::kResetState) &&
            other.subject() != 0) ||
           (other.has(torch::kAssigns) && is_own && other.result.role == TensorRole::kParameter);
  };
  return llvm::any_of(operations_in(facts, loop), replaces) ? 0 : loop;
}

}  // namespace trainlint::analysis
