#include "rules/checks.h"

namespace trainlint::rules {

void debug_mode_in_training(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* backward : step.all(OpKind::kBackward)) {
      const Operation& setter = facts.operation(backward->modes.anomaly_mode);
      if (setter.kind != OpKind::kAnomalyMode ||
          !facts.is_unconditional(setter.scope, backward->scope))
        continue;
      reporter.report(setter.site, step.scope, step.scope,
                      "anomaly detection is always on while this trains",
                      "put it behind a flag: it records a stack trace and waits for the GPU at "
                      "every operation");
    }
  }
}

}  // namespace trainlint::rules
