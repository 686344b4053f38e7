#include <fmt/format.h>

#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"
#include "rules/fixes/fixes.h"

namespace trainlint::rules {

using analysis::CastFate;

void fp32_cast_in_autocast(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const Operation& cast : facts.run().operations) {
    if (cast.kind != analysis::OpKind::kCast || !cast.modes.autocast) continue;
    if (!torch::is_half(cast.input.dtype) || !is_full_precision(cast.result.dtype)) continue;
    if (!cast.input.is_activation || !facts.run().may_be_on_gpu(cast.input)) continue;
    const analysis::CastUse use = follow_cast(facts, cast);
    if (use.fate == CastFate::kNeeded) continue;
    std::string outcome = "what follows runs in full precision";
    if (use.fate != CastFate::kSpreads) {
      outcome =
          fmt::format(use.fate == CastFate::kUndone ? fmt::runtime("'{}' casts it straight back")
                                                    : fmt::runtime("'{}' would cast it anyway"),
                      use.next->name);
    }
    Finding& finding = reporter.report(
        cast, 0,
        fmt::format("a half-precision activation is cast to {} under autocast; {}",
                    cast.result.dtype == torch::Dtype::kFloat ? "fp32" : "fp64", outcome),
        "remove the cast: autocast already runs the operations that need it in fp32");
    if (use.fate == CastFate::kRedundant) finding.level = Level::kAdvice;
    if (use.next != nullptr) Reporter::note(finding, use.next->site, "the result is used here");
    reporter.fix(fixes::drop_cast, cast);
  }
}

}  // namespace trainlint::rules
