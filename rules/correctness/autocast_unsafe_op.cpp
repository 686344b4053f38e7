#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool is_forbidden(const Operation& call) { return call.policy() == torch::CastPolicy::kForbidden; }

Silence judge(Reporter& reporter, const Operation& loss) {
  const Facts& facts = reporter.facts();
  if (!loss.modes.autocast) return "autocast is off";
  if (!facts.run().may_be_on_gpu(loss.result)) return kOnCpu;
  reporter.report(loss, 0, "'binary_cross_entropy' throws under CUDA autocast",
                  "drop the sigmoid and use 'torch::binary_cross_entropy_with_logits'");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(is_forbidden, judge); }

}  // namespace

Rule autocast_unsafe_op() {
  return {.name = "autocast-unsafe-op",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "An operation that throws under autocast",
          .check = check};
}

}  // namespace trainlint::rules
