#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"

namespace trainlint::rules {
namespace {

/// The loop round `scope`, if it trains parameters that are older than it and that it never
/// replaces.
ScopeId loop_over_same_model(const Facts& facts, ScopeId scope,
                             const analysis::Tensor& parameters) {
  const ScopeId loop = facts.loop_around(scope);
  if (loop == 0 || facts.scope(loop).is_outside || !facts.scope(loop).reaches_backward) return 0;
  if (parameters.owner == 0 || facts.run().births[parameters.owner].scope >= loop) return 0;
  const auto replaces = [&](const Operation& other) {
    return other.kind == OpKind::kLoadModel && other.subject != 0 &&
           facts.is_inside(other.scope, loop);
  };
  return llvm::any_of(facts.run().operations, replaces) ? 0 : loop;
}

/// A loss scaler is the object whose methods both scale the loss and unscale the gradients.
void report_scaler(Reporter& reporter, const BatchLoop& step) {
  const Facts& facts = reporter.facts();
  const auto receiver_of = [&](const Operation& operation) {
    ScopeId id = operation.scope;
    while (id > step.scope && facts.scope(id).kind != analysis::ScopeKind::kCall)
      id = facts.scope(id).parent;
    return facts.scope(id).receiver;
  };
  for (const Operation* backward : step.all(OpKind::kBackward)) {
    const analysis::ObjectId scaler =
        backward->input.is_scaled ? receiver_of(facts.operation(backward->input.origin)) : 0;
    const auto unscale = llvm::find_if(step.operations, [&](const Operation* operation) {
      return unscales_gradients(*operation) && receiver_of(*operation) == scaler;
    });
    const analysis::Birth& birth = facts.run().births[scaler];
    if (scaler == 0 || unscale == step.operations.end()) continue;
    if (const ScopeId loop = loop_over_same_model(facts, birth.scope, (*unscale)->input)) {
      reporter.report(
          birth.site, birth.scope, loop,
          "this loss scaler is built anew on every pass, which throws away the scale that it found",
          "build it once, beside the optimizer");
    }
  }
}

}  // namespace

void rebuilt_in_loop(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const Operation& made : facts.run().operations) {
    if (made.kind != OpKind::kMakeOptimizer || !made.has_state) continue;
    if (const ScopeId loop = loop_over_same_model(facts, made.scope, made.input)) {
      if (!facts.runs_on_every_pass(made, loop)) continue;
      reporter.report(made, loop,
                      "this optimizer is built anew on every pass, which throws away its state",
                      "build it once; change its rate with "
                      "'optimizer.param_groups()[0].options().set_lr(rate)'");
    }
  }
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* load : step.all(OpKind::kLoadModel)) {
      if (load->name != "load" || !facts.runs_on_every_pass(*load, step.scope) ||
          facts.scope(step.scope).is_outside)
        continue;
      reporter.report(*load, step.scope, "a model is loaded from disk on every step",
                      "load it once, before the loop");
    }
    report_scaler(reporter, step);
  }
}

}  // namespace trainlint::rules
