#include "analyzer/analysis/facts/construction.h"
#include "analyzer/analysis/facts/precision.h"
#include "analyzer/ir/queries.h"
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

/// Whether the path is the same on every pass: a literal, or a name that the loop does not declare.
bool names_one_file(const Facts& facts, const BatchLoop& loop, const Operation& load) {
  const ir::Node* call = load.site.node;
  const size_t position = load.subject() != 0 ? 1 : 0;
  if (call == nullptr || position >= call->children.size()) return false;
  const Site whole = facts.scope(loop.scope).site;
  return !ir::contains(call->children[position], [&](const ir::Node& part) {
    if (part.kind == ir::Kind::kText || part.kind == ir::Kind::kConstruct) return false;
    if (part.kind != ir::Kind::kLocal || whole.function != load.site.function) return true;
    const ir::Type& type = load.site.unit->types[part.type];
    return !type.is_const || ir::contains(*whole.node, [&](const ir::Node& node) {
      return node.kind == ir::Kind::kDeclare && node.slot() == part.slot();
    });
  });
}

Silence judge_load(Reporter& reporter, const BatchLoop& step, const Operation& load) {
  if (step.role == kEpochs) return "it is not in a batch loop";
  if (step.role != kTraining && !names_one_file(reporter.facts(), step, load))
    return "each pass may load another model";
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
          .roles = kTraining | kEpochs | kEvaluation | kServing,
          .summary = "An optimizer, loss scaler or model is built anew inside the loop",
          .check = check};
}

}  // namespace trainlint::rules
