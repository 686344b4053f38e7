#include "rules/fixes/optimizer_type.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& update) {
  constexpr size_t kFewestTensors = 4;
  const analysis::Run& run = reporter.facts().run();
  const auto built =
      std::ranges::find(run.optimizers, update.subject(), &analysis::BuiltOptimizer::object);
  if (built == run.optimizers.end()) return "the optimizer is not known to be one of LibTorch's";
  const Site& site = run.births[built->object].site;
  const auto silent = [&](Silence reason) {
    reporter.remark(site, reason);
    return reason;
  };
  if (!fixes::has_fused_form(built->name)) return silent("this optimizer has no fused form");
  if (!run.may_be_on_gpu(update.input)) return silent(kOnCpu);
  if (built->most_tensors.value_or(kFewestTensors) < kFewestTensors) {
    return silent("it updates fewer than four tensors");
  }
  Finding& finding = reporter.report(
      site, update.scope, step.scope,
      fmt::format("'{}' launches several kernels for each parameter on every step", built->name),
      fmt::format("use 'trainlint::Fused{}' from the remedies header, which takes the same "
                  "arguments and checkpoints",
                  built->name));
  Reporter::note(finding, update.site, "it steps here");
  reporter.fix(fixes::fuse_optimizer, site, built->name);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations_in_loops(is_a<OpKind::kUpdate>, judge); }

}  // namespace

Rule unfused_optimizer() {
  return {.name = "unfused-optimizer",
          .level = Level::kAdvice,
          .category = Category::kSpeed,
          .roles = kTraining | kEpochs,
          .fix = FixKind::kUnsafe,
          .summary = "An optimizer launches several kernels for each parameter",
          .check = check};
}

}  // namespace trainlint::rules
