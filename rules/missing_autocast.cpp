#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"
#include "rules/fixes/fixes.h"

namespace trainlint::rules {

void missing_autocast(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    const ModelCall* call = first_fp32_call(facts, step, /*with_convolutions=*/true);
    if (call == nullptr) continue;
    const bool has_unsafe_loss = llvm::any_of(step.operations, [](const Operation* operation) {
      return operation->policy() == torch::CastPolicy::kForbidden;
    });
    reporter.report(
        *call, "the forward pass runs in fp32: autocast is off in this step",
        fmt::format("before the forward pass, 'at::autocast::set_autocast_dtype(at::kCUDA, "
                    "at::kBFloat16); at::autocast::set_autocast_enabled(at::kCUDA, true);'; {}, "
                    "set it to false and call 'at::autocast::clear_cache();'",
                    has_unsafe_loss ? "before binary cross entropy, which needs autocast off and "
                                      "its input cast to fp32"
                                    : "after the loss"));
    reporter.fix(fixes::add_autocast, step);
  }
}

}  // namespace trainlint::rules
