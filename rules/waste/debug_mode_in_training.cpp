#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& backward) {
  const Facts& facts = reporter.facts();
  const Operation& setter = facts.operation(backward.modes.anomaly_mode);
  if (setter.kind != OpKind::kAnomalyMode) return "anomaly detection is off";
  if (!facts.runs_on_every_pass(backward, step.scope)) return kNotEveryPass;
  if (!facts.is_unconditional(setter.scope, backward.scope)) {
    return "anomaly detection is behind a condition";
  }
  reporter.report(setter.site, step.scope, step.scope,
                  "anomaly detection is always on while this trains",
                  "put it behind a flag: it records a stack trace and waits for the GPU at "
                  "every operation");
  return kReported;
}

void check(Reporter& reporter) {
  reporter.judge_operations_in_loops(is_a<OpKind::kBackward>, judge);
}

}  // namespace

Rule debug_mode_in_training() {
  return {.name = "debug-mode-in-training",
          .level = Level::kWarning,
          .category = Category::kWaste,
          .roles = kTraining,
          .summary = "Anomaly detection is always on round a step",
          .check = check};
}

}  // namespace trainlint::rules
