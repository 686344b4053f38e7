#include "analyzer/analysis/facts/data_flow.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& kept) {
  const Facts& facts = reporter.facts();
  const ScopeId outlived = kept.detail.or_default<analysis::Kept>().outlived_loop;
  if (outlived > step.scope) return "the sum or container does not outlive the step";
  if (facts.scope(outlived).is_unseen_loop()) return kUnseenLoop;
  const Operation& source = facts.operation(kept.input.origin);
  const auto lets_go_of_it = [&](analysis::OpId id) {
    const Operation& user = facts.operation(id);
    if (user.has(torch::kDetaches) && user.is_in_place) return true;
    const bool is_sum = source.site.statement == kept.site.statement;
    return user.tick > kept.tick &&
           (user.kind == OpKind::kBackward ? is_sum : is_differentiated(facts, user));
  };
  if (llvm::any_of(facts.users(source), lets_go_of_it))
    return "it is detached or differentiated later";
  reporter.report(kept, step.scope, "this keeps each step's autograd graph alive",
                  "keep the value alone: 'loss.detach()'");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations_in_loops(is_a<OpKind::kKeep>, judge); }

}  // namespace

Rule graph_retained_across_steps() {
  return {.name = "graph-retained-across-steps",
          .level = Level::kWarning,
          .category = Category::kCorrectness,
          .roles = kTraining,
          .summary = "A step's graph is kept alive by a sum or container",
          .check = check};
}

}  // namespace trainlint::rules
