#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"
#include "rules/checks.h"

namespace trainlint::rules {

void missing_zero_grad(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    if (facts.scope(step.scope).has_unseen_loop()) continue;
    ScopeId outermost = step.scope;
    while (const ScopeId outer = facts.scope(outermost).above.loop) outermost = outer;
    const Operation* backward = nullptr;
    for (const Operation* update : step.operations) {
      if (update->kind == OpKind::kBackward) backward = update;
      if (update->kind != OpKind::kUpdate || update->subject == 0 || backward == nullptr) continue;
      const analysis::ObjectId model = update->input.owner;
      // A new model has no gradients yet.
      if (model != 0 && facts.is_inside(facts.run().births[model].scope, step.scope)) continue;
      const auto may_reset = [&](const Operation& other) {
        const bool resets = other.kind == OpKind::kZeroGrad &&
                            (other.subject == 0 || other.subject == update->subject ||
                             (model != 0 && other.input.owner == model));
        return resets || (other.kind == OpKind::kUnread && other.has_weights);
      };
      if (llvm::any_of(operations_in(facts, outermost), may_reset)) continue;
      Finding& finding = reporter.report(
          *backward, step.scope,
          "these gradients are added to those of all earlier steps: nothing resets them",
          "call 'optimizer.zero_grad();' on every step");
      Reporter::note(finding, update->site, "the optimizer steps here");
    }
  }
}

}  // namespace trainlint::rules
