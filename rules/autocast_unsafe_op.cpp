#include "rules/checks.h"

namespace trainlint::rules {

void autocast_unsafe_op(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const Operation& loss : facts.run().operations) {
    const bool is_forbidden = loss.policy() == torch::CastPolicy::kForbidden;
    if (!is_forbidden || !loss.modes.autocast || !facts.run().may_be_on_gpu(loss.result)) continue;
    reporter.report(loss, 0, "'binary_cross_entropy' throws under CUDA autocast",
                    "drop the sigmoid and use 'torch::binary_cross_entropy_with_logits'");
  }
}

}  // namespace trainlint::rules
