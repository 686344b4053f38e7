#include <algorithm>

#include "analyzer/analysis/facts/precision.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& backward) {
  const Facts& facts = reporter.facts();
  const auto is_fp16 = [&](const Operation& layer) {
    return is_tensor_core_layer(facts, layer) && layer.modes.autocast &&
           layer.modes.autocast_dtype == torch::Dtype::kFp16;
  };
  const auto may_be_scaled = [](const Operation* pass) {
    return pass->input.is_scaled || pass->input.is_unread || pass->input.origin == 0;
  };
  if (step.first_call_with(is_fp16) == nullptr) return "no layer runs under fp16 autocast";
  // Beside a scaled backward pass, an unscaled one is the path that does without fp16.
  if (std::ranges::any_of(step.all(OpKind::kBackward), may_be_scaled)) {
    return "a loss of this step may be scaled";
  }
  reporter.report(
      backward, step.scope,
      "autocast runs in fp16 and the loss is not scaled, so small gradients underflow to zero",
      "use bf16, which needs no scaling: 'at::autocast::set_autocast_dtype(at::kCUDA, "
      "at::kBFloat16);'");
  return kReported;
}

void check(Reporter& reporter) {
  reporter.judge_operations_in_loops(is_a<OpKind::kBackward>, judge);
}

}  // namespace

Rule fp16_without_scaling() {
  return {.name = "fp16-without-scaling",
          .level = Level::kWarning,
          .category = Category::kCorrectness,
          .roles = kTraining,
          .summary = "An fp16 loss is not scaled, so small gradients become zero",
          .check = check};
}

}  // namespace trainlint::rules
