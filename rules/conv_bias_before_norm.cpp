#include "analyzer/analysis/facts/data_flow.h"
#include "rules/checks.h"
#include "rules/fixes/fixes.h"

namespace trainlint::rules {

using torch::LayerKind;

void conv_bias_before_norm(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* conv : step.operations) {
      const analysis::BuiltLayer& built = facts.run().layers[conv->built_layer];
      if (!is_convolution(conv->layer()) || !built.has_bias || !conv->result.needs_grad ||
          !facts.run().may_be_on_gpu(conv->result))
        continue;
      if (!feeds_only_norm(facts, *conv)) continue;
      // In eval mode batch norm subtracts a stored mean, which has the bias in it.
      const Operation& norm = facts.operation(facts.users(*conv).front());
      if (norm.layer() == LayerKind::kBatchNorm && facts.scope(norm.scope).in_eval_mode) continue;
      Finding& finding =
          reporter.report(built.birth.site, step.scope, step.scope,
                          "this convolution's bias is subtracted again by the norm that follows it",
                          "add '.bias(false)' to its options");
      Reporter::note(finding, norm.site, "the norm runs here");
      reporter.fix(fixes::drop_conv_bias, *conv);
    }
  }
}

}  // namespace trainlint::rules
