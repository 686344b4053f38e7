#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& use) {
  if (!use.modes.grad) return "it runs without gradients, as a frozen network does";
  reporter.report(
      use, step.scope,
      fmt::format("'{}' has parameters and is never registered, so it is neither trained, "
                  "moved nor saved",
                  use.name),
      fmt::format("in the constructor, call 'register_module(\"{0}\", {0});'", use.name));
  return kReported;
}

void check(Reporter& reporter) {
  reporter.judge_operations_in_loops(is_a<OpKind::kUnregistered>, judge);
}

}  // namespace

Rule unregistered_module() {
  return {.name = "unregistered-module",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kTraining,
          .summary = "A member module is used but never registered",
          .check = check};
}

}  // namespace trainlint::rules
