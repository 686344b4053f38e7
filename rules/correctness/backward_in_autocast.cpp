#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const Operation& backward) {
  const Facts& facts = reporter.facts();
  if (!backward.modes.autocast) return "autocast is off";
  if (!facts.run().may_be_on_gpu(backward.input)) return kOnCpu;
  reporter.report(
      backward, 0,
      "the backward pass runs with autocast on, which recasts what the forward pass decided",
      "switch autocast off after the loss: 'at::autocast::set_autocast_enabled(at::kCUDA, "
      "false);'");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(is_a<OpKind::kBackward>, judge); }

}  // namespace

Rule backward_in_autocast() {
  return {.name = "backward-in-autocast",
          .level = Level::kWarning,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "The backward pass runs with autocast on",
          .check = check};
}

}  // namespace trainlint::rules
