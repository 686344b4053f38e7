#include <llvm/ADT/STLExtras.h>

#include "rules/checks.h"

namespace trainlint::rules {

using torch::LayerKind;

void conv_bias_before_norm(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* conv : step.operations) {
      const analysis::BuiltLayer& built = facts.run().layers[conv->built_layer];
      const bool is_conv = conv->layer() == LayerKind::kConv || conv->layer() == LayerKind::kConv1d;
      if (!is_conv || !built.has_bias || !conv->result.needs_grad ||
          !facts.run().may_be_on_gpu(conv->result))
        continue;
      const auto normalizes = [&](analysis::OpId id) {
        const Operation& user = facts.operation(id);
        return (user.layer() == LayerKind::kBatchNorm ||
                user.layer() == LayerKind::kInstanceNorm) &&
               facts.is_unconditional(user.scope, conv->scope);
      };
      if (facts.users(*conv).empty() || !llvm::all_of(facts.users(*conv), normalizes)) continue;
      Finding& finding =
          reporter.report(built.birth.site, step.scope, step.scope,
                          "this convolution's bias is subtracted again by the norm that follows it",
                          "add '.bias(false)' to its options");
      Reporter::note(finding, facts.operation(facts.users(*conv).front()).site,
                     "the norm runs here");
    }
  }
}

}  // namespace trainlint::rules
