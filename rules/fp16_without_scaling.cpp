#include <algorithm>

#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"

namespace trainlint::rules {

void fp16_without_scaling(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  const auto is_fp16 = [&](const Operation& layer) {
    return is_tensor_core_layer(facts, layer) && layer.modes.autocast &&
           layer.modes.autocast_dtype == torch::Dtype::kFp16;
  };
  const auto may_be_scaled = [](const Operation* backward) {
    return backward->input.is_scaled || backward->input.is_unread || backward->input.origin == 0;
  };
  for (const BatchLoop& step : facts.steps()) {
    // Beside a scaled backward pass, an unscaled one is the path that does without fp16.
    if (step.first_call_with(is_fp16) == nullptr ||
        std::ranges::any_of(step.all(OpKind::kBackward), may_be_scaled))
      continue;
    for (const Operation* backward : step.all(OpKind::kBackward)) {
      reporter.report(
          *backward, step.scope,
          "autocast runs in fp16 and the loss is not scaled, so small gradients underflow to zero",
          "use bf16, which needs no scaling: 'at::autocast::set_autocast_dtype(at::kCUDA, "
          "at::kBFloat16);'");
    }
  }
}

}  // namespace trainlint::rules
