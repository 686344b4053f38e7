#include "analyzer/analysis/facts/data_flow.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool computes(const Operation& call) {
  return call.detail.is<analysis::Computation>() && !call.operands.empty() &&
         !call.does(Work::kView) && !call.does(Work::kLike) &&
         call.op->yields != torch::Yields::kHostValue;
}

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& operation) {
  if (!reporter.facts().runs_on_every_pass(operation, step.scope)) return kNotEveryPass;
  reporter.report(operation, step.scope,
                  "this tensor is computed on every step from inputs that never change",
                  "compute it once, before the loop");
  return kReported;
}

void check(Reporter& reporter) {
  llvm::DenseSet<const Operation*> invariant;
  for (const BatchLoop& step : reporter.loops()) {
    invariant.insert_range(invariant_operations(reporter.facts(), step));
  }
  reporter.judge_operations_in_loops(
      computes, [&](Reporter& same, const BatchLoop& step, const Operation& call) {
        return invariant.contains(&call) ? judge(same, step, call) : "its inputs may change";
      });
}

}  // namespace

Rule loop_invariant_tensor() {
  return {.name = "loop-invariant-tensor",
          .level = Level::kAdvice,
          .category = Category::kWaste,
          .roles = kTraining,
          .summary = "A step recomputes a tensor whose inputs never change",
          .check = check};
}

}  // namespace trainlint::rules
