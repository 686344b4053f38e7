#include "analyzer/analysis/facts/calls.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool is_forbidden(const Operation& call) { return call.policy() == torch::CastPolicy::kForbidden; }

/// The flag that switches autocast on may also choose the loss:
///     loss = use_amp ? with_logits(y, target) : binary_cross_entropy(y.sigmoid(), target);
bool has_safe_alternative(const Facts& facts, const Operation& loss) {
  const torch::Operator* safe = torch::find_operator("binary_cross_entropy_with_logits");
  for (ScopeId id = loss.scope; id != 0; id = facts.scope(id).parent) {
    const ScopeId other = facts.scope(id).branch().other_arm;
    if (other == 0) continue;
    for (const Operation& instead : operations_in(facts, other)) {
      if (!facts.is_inside(instead.scope, other)) break;
      if (instead.op == safe) return true;
    }
  }
  return false;
}

Silence judge(Reporter& reporter, const Operation& loss) {
  const Facts& facts = reporter.facts();
  if (!loss.modes.autocast) return "autocast is off";
  if (!facts.run().may_be_on_gpu(loss.result)) return kOnCpu;
  if (has_safe_alternative(facts, loss))
    return "another branch takes the form that is safe under autocast";
  reporter.report(loss, 0, "'binary_cross_entropy' throws under CUDA autocast",
                  "drop the sigmoid and use 'torch::binary_cross_entropy_with_logits'");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(is_forbidden, judge); }

}  // namespace

Rule autocast_unsafe_op() {
  return {.name = "autocast-unsafe-op",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kAnywhere,
          .summary = "An operation that throws under autocast",
          .check = check};
}

}  // namespace trainlint::rules
