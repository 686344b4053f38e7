#include "rules/checks.h"

namespace trainlint::rules {

void backward_in_autocast(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const Operation& backward : facts.run().operations) {
    if (backward.kind != OpKind::kBackward || !backward.modes.autocast ||
        !facts.run().may_be_on_gpu(backward.input))
      continue;
    reporter.report(
        backward, 0,
        "the backward pass runs with autocast on, which recasts what the forward pass decided",
        "switch autocast off after the loss: 'at::autocast::set_autocast_enabled(at::kCUDA, "
        "false);'");
  }
}

}  // namespace trainlint::rules
