#include <fmt/format.h>

#include "analyzer/analysis/facts/gradient_flow.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool takes_read_number(const Operation& operation) {
  return operation.computation().read_by != 0 ||
         operation.detail.or_default<analysis::Indexing>().read_by != 0;
}

Silence judge(Reporter& reporter, const Operation& rebuild) {
  const Facts& facts = reporter.facts();
  const Operation* read = graph_cut_before(facts, rebuild);
  if (read == nullptr) return "it rebuilds no model's output that had a gradient";
  const Operation* backward = backward_over_term(facts, rebuild);
  if (backward == nullptr)
    return "it is no term of a loss, but a weight, a scale, a target or a log";
  Finding& finding = reporter.report(
      rebuild, 0,
      fmt::format(
          "this term of the loss is rebuilt from what '{}' read, so no gradient flows through it",
          read->name),
      "compute the term with tensor operations alone");
  Reporter::note(finding, read->site, "the value leaves the graph here");
  Reporter::note(finding, backward->site, "the loss is differentiated here");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(takes_read_number, judge); }

}  // namespace

Rule severed_gradient() {
  return {.name = "severed-gradient",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "A term of the loss goes through the host, so it trains nothing",
          .check = check};
}

}  // namespace trainlint::rules
