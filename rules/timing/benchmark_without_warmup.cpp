#include "analyzer/analysis/facts/timers.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using FirstRuns = llvm::DenseMap<analysis::ObjectId, const Operation*>;

Silence judge(Reporter& reporter, const analysis::Timer& timer, const FirstRuns& first_runs) {
  const Facts& facts = reporter.facts();
  if (timer.stops_early) return "the timer does not wait for the GPU, which is another rule's";
  if (facts.loop_around(timer.start.scope) != 0) return "the timer starts inside a loop";
  if (facts.run().entry.is_library) return "an unseen caller may have run the model before";
  const auto is_timed = [&](const Operation& operation) {
    return timer.start.tick < operation.tick && operation.tick < timer.stop.tick;
  };
  const auto times_first_run = [&](const auto& entry) {
    return is_timed(*entry.second) && facts.run().may_be_on_gpu(entry.second->result);
  };
  const auto times_training = [&](const Operation& operation) {
    return operation.kind == OpKind::kBackward && is_timed(operation);
  };
  if (llvm::none_of(first_runs, times_first_run)) return "it times no model's first run on a GPU";
  if (llvm::any_of(facts.run().operations, times_training)) return "it times a training run";
  reporter.report(
      timer.start.site, timer.start.scope, 0,
      "this timer includes the model's first run, which loads kernels and allocates memory",
      "run the model a few times before the timer starts");
  return kReported;
}

void check(Reporter& reporter) {
  FirstRuns first_runs;
  for (const ModelCall& call : reporter.facts().model_calls()) {
    first_runs.try_emplace(call.model, call.layers.front());
  }
  for (const analysis::Timer& timer : find_timers(reporter.facts())) {
    reporter.remark(timer.start.site, judge(reporter, timer, first_runs));
  }
}

}  // namespace

Rule benchmark_without_warmup() {
  return {.name = "benchmark-without-warmup",
          .level = Level::kAdvice,
          .category = Category::kTiming,
          .roles = kAnywhere,
          .summary = "A timer measures a model's first ever run",
          .check = check};
}

}  // namespace trainlint::rules
