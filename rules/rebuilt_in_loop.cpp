
#include "analyzer/analysis/facts/construction.h"
#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"

namespace trainlint::rules {

void rebuilt_in_loop(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const Operation& made : facts.run().operations) {
    if (made.kind != OpKind::kMakeOptimizer || !made.has_state) continue;
    if (const ScopeId loop = loop_over_same_model(facts, made.scope, made.input)) {
      // One that a command or a condition asks for starts a new run.
      if (facts.scope(loop).is_over_modules || !facts.is_unconditional(made.scope, loop)) continue;
      reporter.report(made, loop,
                      "this optimizer is built anew on every pass, which throws away its state",
                      "build it once; change its rate with "
                      "'optimizer.param_groups()[0].options().set_lr(rate)'");
    }
  }
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* load : step.all(OpKind::kLoadModel)) {
      if (load->name != "load" || !facts.runs_on_every_pass(*load, step.scope) ||
          facts.scope(step.scope).has_unseen_loop())
        continue;
      reporter.report(*load, step.scope, "a model is loaded from disk on every step",
                      "load it once, before the loop");
    }
    for (const analysis::LossScaler& scaler : find_loss_scalers(facts, step)) {
      const analysis::Birth& birth = facts.run().births[scaler.object];
      if (const ScopeId loop = loop_over_same_model(facts, birth.scope, scaler.unscale->input)) {
        reporter.report(birth.site, birth.scope, loop,
                        "this loss scaler is built anew on every pass, which throws away the scale "
                        "that it found",
                        "build it once, beside the optimizer");
      }
    }
  }
}

}  // namespace trainlint::rules
