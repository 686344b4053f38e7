#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/data_flow.h"
#include "rules/checks.h"

namespace trainlint::rules {

void graph_retained_across_steps(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* kept : step.all(OpKind::kKeep)) {
      if (kept->outlived_loop > step.scope || facts.scope(kept->outlived_loop).is_outside) continue;
      const auto lets_go_of_it = [&](analysis::OpId id) {
        const Operation& user = facts.operation(id);
        const bool is_sum =
            facts.operation(kept->input.origin).site.statement == kept->site.statement;
        if (user.name == "detach_") return true;
        return user.tick > kept->tick &&
               (user.kind == OpKind::kBackward ? is_sum : is_differentiated(facts, user));
      };
      if (llvm::any_of(facts.users(facts.operation(kept->input.origin)), lets_go_of_it)) continue;
      reporter.report(*kept, step.scope, "this keeps each step's autograd graph alive",
                      "keep the value alone: 'loss.detach()'");
    }
  }
}

}  // namespace trainlint::rules
