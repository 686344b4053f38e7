#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/timers.h"
#include "rules/checks.h"

namespace trainlint::rules {

void benchmark_without_warmup(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  llvm::DenseMap<analysis::ObjectId, const Operation*> first_runs;
  for (const ModelCall& call : facts.model_calls())
    first_runs.try_emplace(call.model, call.layers.front());
  for (const analysis::Timer& timer : find_timers(facts)) {
    if (timer.stops_early || facts.loop_around(timer.start.scope) != 0 ||
        facts.run().entry.is_library)
      continue;
    const auto is_timed = [&](const Operation& operation) {
      return timer.start.tick < operation.tick && operation.tick < timer.stop.tick;
    };
    const auto times_first_run = [&](const auto& entry) {
      return is_timed(*entry.second) && facts.run().may_be_on_gpu(entry.second->result);
    };
    const auto times_training = [&](const Operation& operation) {
      return operation.kind == OpKind::kBackward && is_timed(operation);
    };
    if (llvm::none_of(first_runs, times_first_run) ||
        llvm::any_of(facts.run().operations, times_training))
      continue;
    reporter.report(
        timer.start.site, timer.start.scope, 0,
        "this timer includes the model's first run, which loads kernels and allocates memory",
        "run the model a few times before the timer starts");
  }
}

}  // namespace trainlint::rules
