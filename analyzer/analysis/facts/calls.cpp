#include "analyzer/analysis/facts/calls.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace trainlint::analysis {
namespace {

Operations between(const Facts& facts, Tick begin, Tick end) {
  const auto& all = facts.run().operations;
  return {std::ranges::lower_bound(all.begin() + 1, all.end(), begin, {}, &Operation::tick),
          std::ranges::upper_bound(all.begin() + 1, all.end(), end, {}, &Operation::tick)};
}

}  // namespace

ScopeId own_scope(const Facts& facts, const ModelCall& call) {
  ScopeId id = call.layers.front()->scope;
  while (id > call.scope && facts.scope(id).parent != call.scope) id = facts.scope(id).parent;
  return id != call.scope ? id : 0;
}

Operations operations_in(const Facts& facts, ScopeId scope) {
  const Scope& span = facts.scope(scope);
  // Only a branch's scope may be left open.
  return between(facts, span.begin, span.end != 0 ? span.end : UINT32_MAX);
}

Operations operations_in(const Facts& facts, const ModelCall& call) {
  const ScopeId id = own_scope(facts, call);
  const Tick layer = call.layers.front()->tick;
  return id != 0 ? operations_in(facts, id) : between(facts, layer, layer);
}

ScopeId call_around(const Facts& facts, ScopeId scope) {
  while (scope != 0 && !facts.scope(scope).is_call()) {
    scope = facts.scope(scope).parent;
  }
  return scope;
}

ScopeId outermost_loop(const Facts& facts, ScopeId scope) {
  while (const ScopeId outer = facts.scope(scope).above.loop) scope = outer;
  return scope;
}

Site seen_from(const Facts& facts, ScopeId outer, const Site& site, ScopeId scope) {
  Site seen = site;
  for (; scope > outer; scope = facts.scope(scope).parent) {
    if (facts.scope(scope).is_call()) seen = facts.scope(scope).site;
  }
  return seen;
}

Site callee_of(const Facts& facts, const ModelCall& call) {
  const ScopeId id = own_scope(facts, call);
  if (id == 0) return {};
  const Site inside = seen_from(facts, id, call.layers.front()->site, call.layers.front()->scope);
  return inside.node != call.site.node ? inside : Site{};
}

std::vector<const ModelCall*> calls_at_same_sites(const Facts& facts,
                                                  llvm::ArrayRef<const ModelCall*> calls) {
  // Each instantiation of a template has nodes of its own, so places are compared.
  const auto place_of = [](const ModelCall& call) {
    const ir::Location& at = call.site.node->at;
    return std::tuple(llvm::StringRef(call.site.unit->files[at.file]), at.line, at.column);
  };
  llvm::DenseSet<std::tuple<llvm::StringRef, uint32_t, uint32_t>> places;
  for (const ModelCall* call : calls) places.insert(place_of(*call));
  std::vector<const ModelCall*> found;
  for (const ModelCall& call : facts.model_calls()) {
    if (call.site.node != nullptr && places.contains(place_of(call))) found.push_back(&call);
  }
  return found;
}

std::vector<const Operation*> reached_from(const Facts& facts, const ModelCall& call) {
  const Operations own = operations_in(facts, call);
  const Tick pass_end = call.loop != 0 ? facts.scope(call.loop).end : 0;
  llvm::DenseSet<OpId> results;
  std::vector<const Operation*> reached;
  for (const Operation& operation : between(facts, own.front().tick, UINT32_MAX)) {
    // A tensor's origin is lost where branches meet, so within the pass any activation counts.
    const bool takes_result =
        llvm::any_of(operation.operands, [&](OpId id) { return results.contains(id); }) ||
        (operation.tick < pass_end &&
         (operation.input.is_activation || operation.result.is_activation));
    if (operation.tick > own.back().tick && !takes_result) continue;
    results.insert(operation.result.origin);
    reached.push_back(&operation);
  }
  return reached;
}

}  // namespace trainlint::analysis
