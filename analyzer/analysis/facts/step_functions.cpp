#include "analyzer/analysis/facts/step_functions.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"

namespace trainlint::analysis {
namespace {

bool is_built_afresh(const Facts& facts, ObjectId optimizer, ScopeId outer) {
  ScopeId id = facts.run().births[optimizer].scope;
  if (!facts.is_inside(id, outer)) return false;
  // One that is made on first use serves the later calls too.
  for (; id != outer; id = facts.scope(id).parent) {
    if (facts.scope(id).is_on_interval()) return false;
  }
  return true;
}

}  // namespace

bool builds_what_it_updates(const Facts& facts, ScopeId scope) {
  bool updates = false;
  for (const Operation& update : operations_in(facts, scope)) {
    if (update.kind != OpKind::kUpdate) continue;
    const ObjectId trained = update.subject() != 0 ? update.subject() : update.input.owner;
    if (!is_built_afresh(facts, trained, scope)) return false;
    updates = true;
  }
  return updates;
}

std::vector<FunctionRef> steps_called_once(const Facts& facts) {
  std::vector<FunctionRef> functions;
  for (const Operation& update : facts.run().operations) {
    if (update.kind != OpKind::kUpdate || facts.step_around(update.scope) != 0) continue;
    FunctionRef outermost;
    for (ScopeId id = update.scope; id != 0; id = facts.scope(id).parent) {
      const CallScope& call = facts.scope(id).call();
      if (!call.callee || !facts.trains(id)) continue;
      const auto is_within = [&](const BatchLoop& step) { return facts.is_inside(step.scope, id); };
      if (call.callee.unit == facts.run().entry.function.unit ||
          std::ranges::any_of(facts.steps(), is_within) || builds_what_it_updates(facts, id)) {
        break;
      }
      outermost = call.callee;
    }
    if (outermost) functions.push_back(outermost);
  }
  return functions;
}

std::vector<FunctionRef> steps_called_in_loops(const Facts& facts) {
  std::vector<FunctionRef> functions;
  for (const BatchLoop& step : facts.steps()) {
    for (const Operation* backward : step.all(OpKind::kBackward)) {
      if (backward->input.device == Device::kCpu) continue;
      for (ScopeId id = backward->scope; id > step.scope; id = facts.scope(id).parent) {
        if (facts.scope(id).call().callee) functions.push_back(facts.scope(id).call().callee);
      }
    }
  }
  return functions;
}

}  // namespace trainlint::analysis
