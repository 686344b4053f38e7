#include "analyzer/analysis/facts/precision.h"
#include "analyzer/analysis/facts/training.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using namespace fixes;

// Just before the forward pass is right wherever the update is, and on the right thread.
void clear_autocast_cache(Editor& editor, const ModelCall& call) {
  editor.describe("Clear autocast's cache before the forward pass", Changes::kState);
  editor.include("ATen/autocast_mode.h");
  editor.surround(editor.statement_of(call.site), "at::autocast::clear_cache();", "");
}

/// It transposes its weight first, and autocast caches no view.
bool is_linear_module(const Operation& layer) {
  return layer.computation().built_layer != 0 && layer.layer() == LayerKind::kLinear;
}

/// Autocast caches the cast of an fp32 parameter that an operator is given as it is.
bool is_cached(const Facts& facts, const Operation& layer) {
  if (layer.weights.dtype != torch::Dtype::kFloat || layer.has(torch::kCastsInside) ||
      layer.layer() == LayerKind::kAttention)
    return false;
  // Only for a matrix is the bias passed to `addmm`; otherwise it is added afterwards.
  if (is_linear_module(layer))
    return layer.input.rank == 2 && facts.run().layers[layer.computation().built_layer].has_bias;
  return !facts.operation(layer.weights.origin).does(Work::kView);
}

Silence judge(Reporter& reporter, const BatchLoop& step) {
  const Facts& facts = reporter.facts();
  const auto uses_old_weights = [&](const Operation& layer) {
    return is_tensor_core_layer(facts, layer) && layer.modes.autocast && layer.modes.stale_cache &&
           layer.weights.needs_grad && !layer.weights.is_unread && is_cached(facts, layer) &&
           may_update(facts, step, layer.weights.owner);
  };
  const ModelCall* call = step.first_call_with(uses_old_weights);
  if (call == nullptr) return "no layer runs under autocast with casts from before an update";
  if (!step.is_seen) return kUnseenLoop;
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
  reporter.fix(clear_autocast_cache, *call);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_loops(judge); }

}  // namespace

Rule stale_autocast_cache() {
  return {.name = "stale-autocast-cache",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kTraining,
          .fix = FixKind::kSafe,
          .summary = "Autocast's cache outlives a weight update, so the model stops learning",
          .check = check};
}

}  // namespace trainlint::rules
