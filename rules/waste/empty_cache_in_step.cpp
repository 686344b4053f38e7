#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& call) {
  const Facts& facts = reporter.facts();
  if (!facts.runs_on_every_pass(call, step.scope)) return kNotEveryPass;
  reporter.report(call, step.scope, "the CUDA allocator's cache is emptied on every step",
                  "remove the call: the next step needs the same memory again");
  return kReported;
}

void check(Reporter& reporter) {
  reporter.judge_operations_in_loops(is_a<OpKind::kEmptyCache>, judge);
}

}  // namespace

Rule empty_cache_in_step() {
  return {.name = "empty-cache-in-step",
          .level = Level::kWarning,
          .category = Category::kWaste,
          .roles = kTraining | kEvaluation | kServing,
          .summary = "The allocator's cache is emptied on every step",
          .check = check};
}

}  // namespace trainlint::rules
