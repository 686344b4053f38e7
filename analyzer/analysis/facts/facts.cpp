#include "analyzer/analysis/facts/facts.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace trainlint::analysis {

const ModelCall* BatchLoop::first_call_with(llvm::function_ref<bool(const Operation&)> test) const {
  for (const ModelCall& call : model_calls) {
    if (llvm::any_of(call.layers, [&](const Operation* layer) { return test(*layer); }))
      return &call;
  }
  return nullptr;
}

Facts::Facts(const Run& run) : run_(run), users_(run.operations.size()) {
  for (const Operation& operation : llvm::drop_begin(run.operations)) {
    for (const OpId operand : operation.operands)
      users_[operand].push_back(operation.result.origin);
  }
  find_steps();
  find_model_calls();
  for (const Operation& operation : llvm::drop_begin(run_.operations)) {
    ScopeId id = operation.scope;
    while (id != 0 && !loop_indices_.contains(id)) id = scope(id).parent;
    if (id != 0) loop_at(id).operations.push_back(&operation);
  }
  llvm::sort(loops_, [](const BatchLoop& a, const BatchLoop& b) { return a.scope < b.scope; });
  for (const auto& [index, loop] : llvm::enumerate(loops_)) loop_indices_[loop.scope] = index;
}

BatchLoop& Facts::loop_at(ScopeId scope) {
  const auto [entry, is_new] = loop_indices_.try_emplace(scope, loops_.size());
  if (is_new) loops_.push_back({.scope = scope});
  return loops_[entry->second];
}

ScopeId Facts::loop_around(ScopeId id) const {
  while (id != 0 && scope(id).kind != ScopeKind::kLoop) id = scope(id).parent;
  return id;
}

bool Facts::is_inside(ScopeId inner, ScopeId outer) const {
  while (inner > outer) inner = scope(inner).parent;
  return inner == outer;
}

// The innermost loop, unless it only accumulates gradients for an update further out.
ScopeId Facts::step_of(const Operation& backward) const {
  const ScopeId innermost = loop_around(backward.scope);
  for (ScopeId id = innermost; id != 0; id = loop_around(scope(id).parent)) {
    if (scope(id).reaches_update) return id;
  }
  return innermost;
}

void Facts::find_steps() {
  llvm::SmallSetVector<ScopeId, 4> steps;
  for (const Operation& operation : llvm::drop_begin(run_.operations)) {
    const ScopeId step = operation.kind == OpKind::kBackward ? step_of(operation) : 0;
    if (step != 0) steps.insert(step);
    for (ScopeId id = operation.scope; id != 0 && run_.has_named_steps; id = scope(id).parent) {
      if (!scope(id).is_named_step) continue;
      const ScopeId loop = loop_around(id);
      steps.insert(loop != 0 ? loop : id);
    }
  }
  for (const ScopeId step : steps) {
    // A function that holds whole training loops is not itself called once per step.
    if (!scope(step).is_outside || steps.size() == 1) loop_at(step).is_step = true;
  }
  enclosing_step_.resize(run_.scopes.size());
  for (ScopeId id = 1; id < run_.scopes.size(); ++id) {
    enclosing_step_[id] = loop_indices_.contains(id) ? id : enclosing_step_[scope(id).parent];
  }
}

void Facts::find_model_calls() {
  llvm::DenseMap<ScopeId, size_t> call_indices;
  for (const Operation& operation : llvm::drop_begin(run_.operations)) {
    if (operation.layer() == torch::LayerKind::kNone) continue;
    // The outermost call of a module, short of one that holds the training itself.
    ScopeId call = 0;
    const ScopeId step = step_around(operation.scope);
    for (ScopeId id = operation.scope; id > step; id = scope(id).parent) {
      if (scope(id).module != 0 && !scope(id).reaches_backward) call = id;
    }
    // A constructor's trial run is not a use of the model.
    if (call == 0 ? !operation.has_weights : scope(call).is_constructor) continue;
    const ScopeId made_in = call != 0 ? scope(call).parent : operation.scope;
    // A loop that runs the model for this step's loss is part of the step.
    const ScopeId nearest = loop_around(made_in);
    const ScopeId loop = step != 0 && (operation.modes.grad || nearest <= step) ? step : nearest;
    const auto [entry, is_new] = call_indices.try_emplace(call);
    if (is_new || call == 0) {
      entry->second = model_calls_.size();
      model_calls_.push_back({call != 0 ? scope(call).site : operation.site, made_in,
                              scope(call).module, scope(call).in_eval_mode, loop});
    }
    model_calls_[entry->second].layers.push_back(&operation);
  }
  for (const ModelCall& call : model_calls_) {
    if (call.loop != 0) loop_at(call.loop).model_calls.push_back(call);
  }
}

bool Facts::is_unconditional(ScopeId inner, ScopeId other) const {
  for (; !is_inside(other, inner); inner = scope(inner).parent) {
    if (scope(inner).kind == ScopeKind::kBranch && !scope(inner).is_certain) return false;
  }
  return true;
}

void Facts::follow(const Operation& source,
                   llvm::function_ref<bool(const Operation&)> passes) const {
  constexpr size_t kMostVisited = 256;
  llvm::SmallVector<const Operation*> open = {&source};
  llvm::SmallDenseSet<OpId> seen;
  for (size_t next = 0; next < open.size() && next < kMostVisited; ++next) {
    for (const OpId id : users(*open[next])) {
      if (seen.insert(id).second && passes(operation(id))) open.push_back(&operation(id));
    }
  }
}

bool Facts::runs_on_every_pass(const Operation& operation, ScopeId loop) const {
  ScopeId id = operation.scope;
  for (; id > loop; id = scope(id).parent) {
    const Scope& guard = scope(id);
    const bool leaves_loop = guard.leaves != 0 && guard.leaves <= loop;
    if (guard.is_rare || leaves_loop || (guard.resets_its_test && !guard.reaches_backward))
      return false;
  }
  return id == loop;
}

bool Facts::is_in_dataset(const Operation& operation) const {
  ScopeId id = operation.scope;
  while (id != 0 && !scope(id).is_dataset) id = scope(id).parent;
  return id != 0;
}

bool Facts::is_per_element(const Operation& operation) const {
  const ScopeId loop = operation.input.element_of;
  return loop != 0 && !loop_indices_.contains(loop) && !scope(loop).reaches_backward &&
         is_inside(operation.scope, loop);
}

llvm::ArrayRef<OpId> Facts::users(const Operation& operation) const {
  return users_[operation.result.origin];
}

}  // namespace trainlint::analysis
