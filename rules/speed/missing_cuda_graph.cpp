#include "analyzer/analysis/facts/replay.h"
#include "rules/fixes/graphed_call.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence why_no_candidate(const Facts& facts, const ModelCall& call) {
  const auto has_weights = [](const Operation* layer) {
    return layer->has_weights || uses_tensor_cores(layer->layer());
  };
  if (call.model == 0 || llvm::none_of(call.layers, has_weights)) return "the call runs no model";
  if (!facts.run().may_be_on_gpu(call.layers.front()->result)) return kOnCpu;
  if (!call.is_regular) return kNotEveryPass;
  if (facts.is_inside(facts.run().births[call.model].scope, call.loop)) {
    return "each pass builds another model";
  }
  return is_captured(facts, call) ? "the call is captured already" : kReported;
}

void judge(Reporter& reporter, const ModelCall& call) {
  const Facts& facts = reporter.facts();
  if (const Silence reason = why_no_candidate(facts, call); reason != kReported) {
    reporter.remark(call.site, reason);
    return;
  }
  const analysis::Scope& loop = facts.scope(loop_keeping_model(facts, call));
  const std::vector<analysis::Obstacle> obstacles =
      obstacles_to_replay(facts, call, loop.begin, loop.end);
  if (obstacles.empty()) {
    reporter.report(
        call, "this model's kernels are launched one by one, and a CUDA graph could replay them",
        "call it as 'trainlint::graphed(model)(inputs...)', from the remedies header");
    reporter.fix(fixes::replay_as_graph, call);
    return;
  }
  reporter.remark(call.site, "these lines keep the call from being replayed");
  for (const analysis::Obstacle& obstacle : obstacles) {
    reporter.remark_on_cause(call.site, obstacle.site, std::string(obstacle.what));
  }
}

void check(Reporter& reporter) {
  for (const BatchLoop& loop : reporter.loops()) {
    for (const ModelCall& call : loop.model_calls) {
      if (call.site.node != nullptr) judge(reporter, call);
    }
  }
}

}  // namespace

Rule missing_cuda_graph() {
  return {.name = "missing-cuda-graph",
          .level = Level::kAdvice,
          .category = Category::kSpeed,
          .roles = kTraining | kEvaluation | kServing,
          .fix = FixKind::kUnsafe,
          .summary = "A loop calls a model that could be replayed as a CUDA graph",
          .check = check};
}

}  // namespace trainlint::rules
