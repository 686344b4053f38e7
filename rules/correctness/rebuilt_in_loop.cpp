#include "analyzer/analysis/facts/construction.h"
#include "analyzer/analysis/facts/precision.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge_optimizer(Reporter& reporter, const Operation& made) {
  const Facts& facts = reporter.facts();
  const auto& optimizer = made.detail.or_default<analysis::NewOptimizer>();
  if (optimizer.kind == torch::OptimizerKind::kSgd && optimizer.momentum == 0) {
    return "SGD without momentum has no state to lose";
  }
  const ScopeId loop = loop_over_same_model(facts, made.scope, made.input);
  if (loop == 0 || facts.scope(loop).loop().passes == analysis::Passes::kModules) {
    return "it is not built in a loop that goes on training the same model";
  }
  if (!facts.is_unconditional(made.scope, loop)) return "it is behind a condition, as a new run is";
  reporter.report(made, loop,
                  "this optimizer is built anew on every pass, which throws away its state",
                  "build it once; change its rate with "
                  "'optimizer.param_groups()[0].options().set_lr(rate)'");
  return kReported;
}

Silence judge_load(Reporter& reporter, const BatchLoop& step, const Operation& load) {
  if (step.role != kTraining) return "it is not in a step";
  if (!step.is_seen) return kUnseenLoop;
  if (!reporter.facts().runs_on_every_pass(load, step.scope)) return kNotEveryPass;
  reporter.report(load, step.scope, "a model is loaded from disk on every step",
                  "load it once, before the loop");
  return kReported;
}

Silence judge_scaler(Reporter& reporter, const analysis::LossScaler& scaler) {
  const analysis::Birth& birth = reporter.facts().run().births[scaler.object];
  const ScopeId loop = loop_over_same_model(reporter.facts(), birth.scope, scaler.unscale->input);
  if (loop == 0) return "it is not built in a loop that goes on training the same model";
  reporter.report(birth.site, birth.scope, loop,
                  "this loss scaler is built anew on every pass, which throws away the scale "
                  "that it found",
                  "build it once, beside the optimizer");
  return kReported;
}

void check(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  reporter.judge_operations(is_a<OpKind::kMakeOptimizer>, judge_optimizer);
  reporter.judge_operations_in_loops(is_a<OpKind::kLoadModel>, judge_load);
  for (const BatchLoop& step : facts.steps()) {
    for (const analysis::LossScaler& scaler : find_loss_scalers(facts, step)) {
      reporter.remark(facts.run().births[scaler.object].site, judge_scaler(reporter, scaler));
    }
  }
}

}  // namespace

Rule rebuilt_in_loop() {
  return {.name = "rebuilt-in-loop",
          .level = Level::kWarning,
          .category = Category::kCorrectness,
          .roles = kTraining | kEpochs,
          .summary = "An optimizer, loss scaler or model is built anew inside the loop",
          .check = check};
}

}  // namespace trainlint::rules
