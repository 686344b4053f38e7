#include "analyzer/analysis/facts/calls.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

const Operation* last_backward_before(const BatchLoop& step, const Operation& update) {
  const Operation* last = nullptr;
  for (const Operation* backward : step.all(OpKind::kBackward)) {
    if (backward->tick < update.tick) last = backward;
  }
  return last;
}

bool steps_optimizer(const Operation& call) {
  return call.kind == OpKind::kUpdate && call.subject() != 0;
}

Silence judge(Reporter& reporter, const BatchLoop& step, const Operation& update) {
  const Facts& facts = reporter.facts();
  if (!step.is_seen) return kUnseenLoop;
  const Operation* backward = last_backward_before(step, update);
  if (backward == nullptr) return "no backward pass comes before it";
  const analysis::ObjectId model = update.input.owner;
  if (model != 0 && facts.is_inside(facts.run().births[model].scope, step.scope)) {
    return "each pass builds a new model, which has no gradients yet";
  }
  const auto places_gradient = [&](const Operation& other) {
    return other.name == "operator=" && other.result.role == analysis::TensorRole::kGradient &&
           facts.operation(other.input.origin).does(Work::kView);
  };
  if (llvm::any_of(facts.run().operations, places_gradient))
    return "the gradients are views of another tensor, which may be reset";
  const auto may_reset = [&](const Operation& other) {
    const bool resets = other.kind == OpKind::kZeroGrad &&
                        (other.subject() == 0 || other.subject() == update.subject() ||
                         (model != 0 && other.input.owner == model));
    return resets || (other.kind == OpKind::kUnread && other.has_weights);
  };
  if (llvm::any_of(operations_in(facts, outermost_loop(facts, step.scope)), may_reset)) {
    return "the gradients are reset, or unread code may reset them";
  }
  Finding& finding = reporter.report(
      *backward, step.scope,
      "these gradients are added to those of all earlier steps: nothing resets them",
      "call 'optimizer.zero_grad();' on every step");
  Reporter::note(finding, update.site, "the optimizer steps here");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations_in_loops(steps_optimizer, judge); }

}  // namespace

Rule missing_zero_grad() {
  return {.name = "missing-zero-grad",
          .level = Level::kError,
          .category = Category::kCorrectness,
          .roles = kTraining,
          .summary = "An optimizer steps on gradients that are never reset",
          .check = check};
}

}  // namespace trainlint::rules
