#include "analyzer/analysis/facts/training.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {
namespace {

/// The calls at the first place in the step that has several callees which train.
std::vector<ScopeId> rival_calls(const Facts& facts, const BatchLoop& step) {
  llvm::MapVector<std::pair<ScopeId, const ir::Node*>, std::vector<ScopeId>> by_place;
  for (ScopeId id = step.scope + 1;
       id < facts.run().scopes.size() && facts.is_inside(id, step.scope); ++id) {
    const Scope& scope = facts.scope(id);
    if (scope.call().receiver != 0 && facts.trains(scope.parent) &&
        facts.step_around(id) == step.scope)
      by_place[{scope.parent, scope.site.node}].push_back(id);
  }
  for (const auto& [place, calls] : by_place) {
    llvm::SmallDenseSet<const ir::Function*> trainers;
    for (const ScopeId id : calls) {
      if (facts.trains(id)) trainers.insert(facts.scope(id).call().callee.entity);
    }
    if (trainers.size() > 1) return calls;
  }
  return {};
}

}  // namespace

bool depends_on_mode(const Facts& facts, const Operation& layer) {
  if (layer.layer() != torch::LayerKind::kDropout && layer.layer() != torch::LayerKind::kBatchNorm)
    return false;
  const CallScope& call = facts.scope(layer.scope).call();
  if (call.module != 0 && !call.callee)
    return facts.run().layers[layer.computation().built_layer].keeps_statistics;
  const auto asks_for_mode = [](const ir::Node& node) {
    return node.kind == ir::Kind::kMethodCall && node.name == "is_training";
  };
  return layer.site.node != nullptr && ir::contains(*layer.site.node, asks_for_mode);
}

bool may_update(const Facts& facts, const BatchLoop& step, ObjectId module) {
  const auto is_related = [&](ObjectId held) {
    return facts.is_part_of(module, held) || facts.is_part_of(held, module);
  };
  const auto may_reach_it = [&](const Operation& update) {
    if (update.kind != OpKind::kUpdate) return false;
    const auto& optimizers = facts.run().optimizers;
    const auto built = std::ranges::find(optimizers, update.subject(), &BuiltOptimizer::object);
    if (built == optimizers.end()) return true;
    const std::optional<std::vector<ObjectId>>& held = built->modules;
    return !held || llvm::any_of(*held, is_related);
  };
  return module == 0 ||
         llvm::any_of(operations_in(facts, outermost_loop(facts, step.scope)), may_reach_it);
}

std::vector<BatchLoop> variants_of(const Facts& facts, const BatchLoop& step) {
  const std::vector<ScopeId> rivals = rival_calls(facts, step);
  std::vector<BatchLoop> variants;
  for (const ScopeId chosen : rivals) {
    if (!facts.trains(chosen)) continue;
    const auto is_left_out = [&](ScopeId scope) {
      return llvm::any_of(
          rivals, [&](ScopeId rival) { return rival != chosen && facts.is_inside(scope, rival); });
    };
    BatchLoop& variant = variants.emplace_back(step);
    std::erase_if(variant.operations,
                  [&](const Operation* one) { return is_left_out(one->scope); });
    std::erase_if(variant.model_calls,
                  [&](const ModelCall& one) { return is_left_out(one.scope); });
  }
  return variants;
}

}  // namespace trainlint::analysis
