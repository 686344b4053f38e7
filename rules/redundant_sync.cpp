#include "analyzer/analysis/facts/timers.h"
#include "rules/checks.h"

namespace trainlint::rules {

void redundant_sync(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* wait : step.all(OpKind::kSynchronize)) {
      if (wait->name.find("Event") != std::string_view::npos) continue;
      if (!facts.runs_on_every_pass(*wait, step.scope) || is_needed_wait(facts, step, *wait))
        continue;
      reporter.report(*wait, step.scope,
                      "the host waits for the GPU here on every step, and nothing needs it to",
                      "remove the call: work on one stream already runs in order");
    }
  }
}

}  // namespace trainlint::rules
