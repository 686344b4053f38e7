#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"

namespace trainlint::rules {

void missing_autocast(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  const auto runs_in_fp32 = [&](const Operation* layer) {
    const analysis::Tensor& values = layer->has_weights ? layer->weights : layer->input;
    return is_tensor_core_layer(facts, *layer) && values.dtype == torch::Dtype::kFloat &&
           !values.is_unread;
  };
  const auto is_mixed_precision = [](const Operation* operation) {
    const bool is_layer = uses_tensor_cores(operation->layer());
    return operation->modes.autocast || (is_layer && torch::is_half(operation->weights.dtype));
  };
  for (const BatchLoop& step : facts.steps()) {
    if (llvm::any_of(step.operations, is_mixed_precision)) continue;
    const auto call = llvm::find_if(step.model_calls, [&](const ModelCall& candidate) {
      return llvm::any_of(candidate.layers, runs_in_fp32);
    });
    if (call == step.model_calls.end()) continue;
    reporter.report(
        call->site, call->scope, step.scope,
        "the forward pass runs in fp32: autocast is off in this step",
        "before the forward pass, 'at::autocast::set_autocast_dtype(at::kCUDA, at::kBFloat16); "
        "at::autocast::set_autocast_enabled(at::kCUDA, true);'; after the loss, set it to "
        "false and call 'at::autocast::clear_cache();'");
  }
}

}  // namespace trainlint::rules
