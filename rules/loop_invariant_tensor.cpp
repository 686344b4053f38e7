#include "analyzer/analysis/facts/data_flow.h"
#include "rules/checks.h"

namespace trainlint::rules {

void loop_invariant_tensor(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    const llvm::DenseSet<const Operation*> invariant = invariant_operations(facts, step);
    for (const Operation* operation : step.operations) {
      const bool computes =
          !operation->does(torch::Work::kView) && !operation->does(torch::Work::kLike);
      if (!invariant.contains(operation) || !computes ||
          operation->op->yields == torch::Yields::kHostValue)
        continue;
      if (!facts.runs_on_every_pass(*operation, step.scope)) continue;
      reporter.report(*operation, step.scope,
                      "this tensor is computed on every step from inputs that never change",
                      "compute it once, before the loop");
    }
  }
}

}  // namespace trainlint::rules
