#include <fmt/format.h>

#include <string>
#include <utility>

#include "rules/reporter.h"
#include "rules/shape_notes.h"

namespace trainlint::rules {
namespace {

using analysis::Misfit;

std::pair<std::string, std::string> explain(const Operation& operation, const Misfit& misfit) {
  const std::string first = to_text(misfit.first);
  const std::string second = to_text(misfit.second);
  switch (misfit.kind) {
    case Misfit::Kind::kLayerInput:
      return {fmt::format("this layer takes {}, but is given {}", second, first),
              "build the layer with the size that reaches it, or reshape its input"};
    case Misfit::Kind::kProduct:
      return {fmt::format("{} cannot be multiplied by {}", first, second),
              "the first operand's last size must be the second's last but one; transpose with "
              "'t()' if need be"};
    case Misfit::Kind::kReshape:
      return {fmt::format("{} cannot be reshaped to {}", first, second),
              "keep the number of elements; 'flatten(1)' needs no size"};
    case Misfit::Kind::kJoin:
      return {fmt::format("'{}' cannot join {} and {}", operation.name, first, second),
              "the sizes must agree on every axis but the one that is joined"};
    default:
      return {
          fmt::format("{} and {} do not broadcast", first, second),
          "sizes are matched from the last axis; add axes of size 1 with 'view' or 'unsqueeze'"};
  }
}

/// Whether an option picks this among several ways to go on. Not each suits every program:
///     if (loss_name == "ssim") return ssim(output, target);
///     return torch::mse_loss(output, target);
bool is_one_choice(const Facts& facts, const Operation& operation, const Operation* source) {
  const analysis::Tick known_since = source != nullptr ? source->tick : 0;
  for (ScopeId id = operation.scope; facts.scope(id).begin > known_since;
       id = facts.scope(id).parent) {
    const analysis::Scope& arm = facts.scope(id);
    if (!arm.is_branch() || arm.branch().frequency.rate != analysis::Rate::kUnknown) continue;
    if (arm.branch().other_arm == 0 || facts.scope(arm.branch().other_arm).computes) return true;
  }
  return false;
}

Silence judge(Reporter& reporter, const Operation& operation, const Misfit& misfit) {
  const Facts& facts = reporter.facts();
  if (facts.run().entry.is_test()) return "a test may expect it to throw";
  const Operation* source = source_of_shape(facts, misfit.first);
  if (is_one_choice(facts, operation, source))
    return "an option chooses this path, and may never be set so";
  auto [message, help] = explain(operation, misfit);
  Finding& finding = reporter.report(operation, 0, std::move(message), std::move(help));
  if (source != nullptr) finding.cause = position_of(source->site);
  note_shape(finding, facts, misfit.first);
  note_shape(finding, facts, misfit.second);
  Reporter::note(finding, facts.run().layers[operation.computation().built_layer].birth.site,
                 "the layer is built here");
  return kReported;
}

void check(Reporter& reporter) {
  for (const Misfit& misfit : reporter.facts().run().misfits) {
    if (misfit.kind == Misfit::Kind::kColumnAndRow) continue;
    const Operation& operation = reporter.facts().operation(misfit.operation);
    reporter.remark(operation.site, judge(reporter, operation, misfit));
  }
}

}  // namespace

Rule shape_mismatch() {
  return {.name = "shape-mismatch",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "Known sizes make an operation throw",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
