#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "rules/checks.h"

namespace trainlint::rules {

void train_in_eval_mode(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  const auto depends_on_mode = [](const Operation* layer) {
    return layer->result.needs_grad && (layer->layer() == torch::LayerKind::kDropout ||
                                        layer->layer() == torch::LayerKind::kBatchNorm);
  };
  for (const BatchLoop& step : facts.steps()) {
    const auto call = llvm::find_if(step.model_calls, [&](const ModelCall& candidate) {
      const auto updates_it = [&](const Operation* update) {
        return update->input.owner == candidate.model;
      };
      // Then the pass in eval mode is for something else, such as an adversarial example.
      const auto trains_it = [&](const ModelCall& other) {
        return other.model == candidate.model && !other.in_eval_mode;
      };
      return candidate.in_eval_mode && llvm::any_of(candidate.layers, depends_on_mode) &&
             llvm::none_of(step.model_calls, trains_it) &&
             std::ranges::any_of(step.all(OpKind::kUpdate), updates_it);
    });
    if (call == step.model_calls.end() || facts.scope(step.scope).has_unseen_loop()) continue;
    reporter.report(*call,
                    "this model trains in eval mode: its dropout is off and its batch norm "
                    "statistics are frozen",
                    "call 'model->train();' at the start of each epoch, or after validation");
  }
}

}  // namespace trainlint::rules
