#include <algorithm>

#include "analyzer/analysis/facts/training.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step) {
  const auto is_changed_by_mode = [&](const Operation* layer) {
    return layer->result.needs_grad && depends_on_mode(reporter.facts(), *layer);
  };
  const auto call = llvm::find_if(step.model_calls, [&](const ModelCall& candidate) {
    const auto updates_it = [&](const Operation* update) {
      return update->input.owner == candidate.model;
    };
    // Then the pass in eval mode is for something else, such as an adversarial example.
    const auto trains_it = [&](const ModelCall& other) {
      return other.model == candidate.model && !other.in_eval_mode;
    };
    return candidate.in_eval_mode && llvm::any_of(candidate.layers, is_changed_by_mode) &&
           llvm::none_of(step.model_calls, trains_it) &&
           std::ranges::any_of(step.all(OpKind::kUpdate), updates_it);
  });
  if (call == step.model_calls.end()) {
    return "no model with dropout or batch norm is updated while it is in eval mode";
  }
  if (!step.is_seen) return kUnseenLoop;
  reporter.report(*call,
                  "this model trains in eval mode: its dropout is off and its batch norm "
                  "statistics are frozen",
                  "call 'model->train();' at the start of each epoch, or after validation");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_loops(judge); }

}  // namespace

Rule train_in_eval_mode() {
  return {.name = "train-in-eval-mode",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kTraining,
          .summary = "A model trains while it is still in eval mode",
          .check = check};
}

}  // namespace trainlint::rules
