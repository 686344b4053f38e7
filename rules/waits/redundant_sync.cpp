#include "analyzer/analysis/facts/timers.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& wait) {
  const Facts& facts = reporter.facts();
  if (wait.detail.or_default<analysis::ExplicitWait>().is_for_event) return "it waits for an event";
  if (!facts.runs_on_every_pass(wait, step.scope)) return kNotEveryPass;
  if (is_needed_wait(facts, step, wait))
    return "a timer, a read-back or another stream may need it";
  reporter.report(wait, step.scope,
                  "the host waits for the GPU here on every step, and nothing needs it to",
                  "remove the call: work on one stream already runs in order");
  return kReported;
}

void check(Reporter& reporter) {
  reporter.judge_operations_in_loops(is_a<OpKind::kSynchronize>, judge);
}

}  // namespace

Rule redundant_sync() {
  return {.name = "redundant-sync",
          .level = Level::kWarning,
          .category = Category::kWaits,
          .roles = kTraining,
          .summary = "An explicit synchronize runs on every step",
          .check = check};
}

}  // namespace trainlint::rules
