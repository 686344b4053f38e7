#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"
#include "rules/fixes/fixes.h"

namespace trainlint::rules {

namespace {

/// It transposes its weight first, and autocast caches no view.
bool is_linear_module(const Operation& layer) {
  return layer.built_layer != 0 && layer.layer() == torch::LayerKind::kLinear;
}

}  // namespace

void stale_autocast_cache(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  const auto uses_old_weights = [&](const Operation& layer) {
    return is_tensor_core_layer(facts, layer) && layer.modes.autocast && layer.modes.stale_cache &&
           layer.weights.needs_grad && !layer.weights.is_unread &&
           (!is_linear_module(layer) || facts.run().layers[layer.built_layer].has_bias);
  };
  for (const BatchLoop& step : facts.steps()) {
    const ModelCall* call = step.first_call_with(uses_old_weights);
    if (call == nullptr || facts.scope(step.scope).has_unseen_loop()) continue;
    const bool only_biases = step.first_call_with([&](const Operation& layer) {
      return uses_old_weights(layer) && !is_linear_module(layer);
    }) == nullptr;
    reporter.report(
        *call,
        only_biases ? "autocast's cache still holds the linear layers' biases from before the last "
                      "update, so they stop learning"
                    : "autocast's cache still holds the weights from before the last update, so "
                      "the model stops learning",
        "call 'at::autocast::clear_cache();' on every step, where autocast is switched off");
    reporter.fix(fixes::clear_autocast_cache, *call);
  }
}

}  // namespace trainlint::rules
