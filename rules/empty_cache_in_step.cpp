#include "rules/checks.h"

namespace trainlint::rules {

void empty_cache_in_step(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* call : step.all(OpKind::kEmptyCache)) {
      if (!facts.runs_on_every_pass(*call, step.scope)) continue;
      reporter.report(*call, step.scope, "the CUDA allocator's cache is emptied on every step",
                      "remove the call: the next step needs the same memory again");
    }
  }
}

}  // namespace trainlint::rules
