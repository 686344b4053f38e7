#include "analyzer/analysis/facts/parameter_loops.h"
#include "rules/fixes/parameter_updates.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

void check(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : reporter.loops()) {
    const auto is_on_cpu = [&](const Operation* backward) {
      return !facts.run().may_be_on_gpu(backward->input);
    };
    if (std::ranges::any_of(step.all(OpKind::kBackward), is_on_cpu)) continue;
    for (const analysis::ParameterLoop& loop : find_parameter_loops(facts, step)) {
      const analysis::Scope& scope = facts.scope(loop.scope);
      if (loop.launches.empty()) {
        reporter.remark(scope.site, "the loop gives the GPU nothing to do on most steps");
        continue;
      }
      reporter.report(scope.site, scope.parent, step.scope,
                      "this loop launches kernels for each parameter on every step",
                      "hand the whole lists to 'at::_foreach_*'; the remedies header has "
                      "'soft_update', 'update_moving_average' and 'grad_norm'");
      reporter.fix(fixes::update_all_at_once, loop.scope);
    }
  }
}

}  // namespace

Rule per_parameter_loop() {
  return {.name = "per-parameter-loop",
          .level = Level::kAdvice,
          .category = Category::kSpeed,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "A step launches kernels for each parameter in turn",
          .check = check};
}

}  // namespace trainlint::rules
