#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/analysis/facts/invariants.h"
#include "rules/fixes/hoisting.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::Steadiness;

bool computes(const Operation& call) {
  if (call.kind == OpKind::kUpload) return !call.is_in_place;
  return call.detail.is<analysis::Computation>() && !call.operands.empty() &&
         !call.does(Work::kView) && !call.does(Work::kLike) &&
         call.op->yields != torch::Yields::kHostValue;
}

bool moves_new_tensor(const Facts& facts, const BatchLoop& step, const Operation& upload) {
  return llvm::any_of(step.operations, [&](const Operation* factory) {
    return llvm::is_contained(sole_uploads_of(facts, *factory), &upload);
  });
}

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& operation,
              const analysis::Invariants& invariants) {
  const Facts& facts = reporter.facts();
  const Steadiness steadiness = invariants.lookup_or(&operation, Steadiness::kVaries);
  const bool is_encoding =
      steadiness == Steadiness::kBySize && is_periodic(facts, invariants, operation);
  if (steadiness != Steadiness::kSteady && !is_encoding) return "its inputs may change";
  if (!facts.runs_on_every_pass(operation, step.scope)) return kNotEveryPass;
  const bool is_in_model = facts.scope(operation.scope).above.model_call != 0 ||
                           facts.scope(operation.scope).call().module != 0;
  const char* help = is_in_model
                         ? "compute it in the constructor, and keep it with 'register_buffer'"
                         : "compute it once, before the loop";
  if (is_encoding) {
    reporter.report(operation, step.scope,
                    "this encoding is rebuilt on every step, and depends only on a length",
                    "compute it once for the greatest length, and take a slice of it");
  } else if (operation.kind != OpKind::kUpload) {
    reporter.report(operation, step.scope,
                    "this tensor is computed on every step from inputs that never change", help);
  } else if (moves_new_tensor(facts, step, operation)) {
    return "the tensor is made only to be moved, which is another rule's";
  } else {
    reporter.report(operation, step.scope, "the same values are uploaded again on every step",
                    is_in_model ? help : "upload them once, before the loop");
  }
  reporter.fix(fixes::hoist, step, operation, invariants);
  return kReported;
}

void check(Reporter& reporter) {
  analysis::Invariants invariants;
  for (const BatchLoop& step : reporter.loops()) {
    invariants.insert_range(invariant_operations(reporter.facts(), step));
  }
  reporter.judge_operations_in_loops(
      computes, [&](Reporter& same, const BatchLoop& step, const Operation& call) {
        return judge(same, step, call, invariants);
      });
}

}  // namespace

Rule loop_invariant_tensor() {
  return {.name = "loop-invariant-tensor",
          .level = Level::kAdvice,
          .category = Category::kWaste,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "A step recomputes a tensor whose inputs never change",
          .check = check};
}

}  // namespace trainlint::rules
