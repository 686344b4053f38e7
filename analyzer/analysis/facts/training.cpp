#include "analyzer/analysis/facts/training.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/ir/queries.h"

namespace trainlint::analysis {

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

}  // namespace trainlint::analysis
