#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"

namespace trainlint::rules {

void clip_before_unscale(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* clip : step.all(OpKind::kClip)) {
      if (clip->result.is_scaled || !has_scaled_gradients(step, *clip)) continue;
      const auto next = llvm::find_if(step.operations, [&](const Operation* later) {
        return later->tick > clip->tick &&
               (later->kind == OpKind::kBackward || unscales_gradients(*later));
      });
      if (next == step.operations.end() || (*next)->kind == OpKind::kBackward) continue;
      Finding& finding = reporter.report(
          *clip, step.scope,
          "the gradients are clipped while they are still scaled, so the update all but vanishes",
          "unscale them first, then clip");
      Reporter::note(finding, (*next)->site, "they are unscaled here");
    }
  }
}

}  // namespace trainlint::rules
