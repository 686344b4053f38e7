#include "analyzer/analysis/facts/precision.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& clip) {
  if (clip.result.is_scaled) return "its limit may include the loss scale";
  if (!has_scaled_gradients(step, clip)) return "the gradients are not scaled here";
  const auto next = llvm::find_if(step.operations, [&](const Operation* later) {
    return later->tick > clip.tick &&
           (later->kind == OpKind::kBackward || unscales_gradients(*later));
  });
  if (next == step.operations.end() || (*next)->kind == OpKind::kBackward) {
    return "the gradients are never unscaled, so the factor is no loss scale";
  }
  Finding& finding = reporter.report(
      clip, step.scope,
      "the gradients are clipped while they are still scaled, so the update all but vanishes",
      "unscale them first, then clip");
  Reporter::note(finding, (*next)->site, "they are unscaled here");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations_in_loops(is_a<OpKind::kClip>, judge); }

}  // namespace

Rule clip_before_unscale() {
  return {.name = "clip-before-unscale",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kTraining,
          .summary = "Gradients are clipped while they are still scaled",
          .check = check};
}

}  // namespace trainlint::rules
