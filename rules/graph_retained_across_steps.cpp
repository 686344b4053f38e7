#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/data_flow.h"
#include "rules/checks.h"

namespace trainlint::rules {

void graph_retained_across_steps(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* kept : step.all(OpKind::kKeep)) {
      if (kept->outlived_loop > step.scope || facts.scope(kept->outlived_loop).is_outside) continue;
      const auto is_later_loss = [&](analysis::OpId id) {
        const Operation& user = facts.operation(id);
        const bool is_sum =
            facts.operation(kept->input.origin).site.statement == kept->site.statement;
        return user.tick > kept->tick &&
               (user.kind == OpKind::kBackward ? is_sum : is_differentiated(facts, user));
      };
      if (llvm::any_of(facts.users(facts.operation(kept->input.origin)), is_later_loss)) continue;
      reporter.report(*kept, step.scope, "this keeps each step's autograd graph alive",
                      "keep the value alone: 'loss.detach()'");
    }
  }
}

}  // namespace trainlint::rules
