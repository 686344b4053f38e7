#include "analyzer/analysis/facts/facts.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

#include <utility>

#include "analyzer/analysis/facts/step_functions.h"

namespace trainlint::analysis {

namespace {

bool is_backward_pass(const Operation& operation) {
  return operation.kind == OpKind::kBackward || operation.use == ResultUse::kUpdatesWeights;
}

}  // namespace

std::string_view name_of(LoopRole role) {
  switch (role) {
    case kTraining:
      return "training loop";
    case kEpochs:
      return "loop over epochs";
    case kEvaluation:
      return "evaluation loop";
    case kServing:
      return "serving loop";
  }
  return {};
}

const ModelCall* BatchLoop::first_call_with(llvm::function_ref<bool(const Operation&)> test) const {
  const ModelCall* occasional = nullptr;
  for (const ModelCall& call : model_calls) {
    if (llvm::none_of(llvm::make_pointee_range(call.layers), test)) continue;
    if (call.is_regular) return &call;
    if (occasional == nullptr) occasional = &call;
  }
  return occasional;
}

Facts::Facts(const Run& run) : run_(run), users_(run.operations.size()) {
  link_users();
  place_scopes();
  find_regular_training();
  find_steps();
  find_training_in_steps();
  find_model_calls();
  give_roles();
  for (const Operation& operation : llvm::drop_begin(run_.operations)) {
    const ScopeId id = batch_loop_around(operation.scope);
    if (id != 0) loop_at(id).operations.push_back(&operation);
  }
  llvm::sort(loops_, [](const BatchLoop& a, const BatchLoop& b) { return a.scope < b.scope; });
  for (const auto& [index, loop] : llvm::enumerate(loops_)) loop_indices_[loop.scope] = index;
}

void Facts::link_users() {
  // Enough to tell what a result is for; a long chain of optional updates would give each all.
  constexpr size_t kMostUsers = 16;
  for (const Operation& operation : llvm::drop_begin(run_.operations)) {
    for (const OpId operand : operation.operands)
      users_[operand].push_back(operation.result.origin);
  }
  for (const Confluence& met : llvm::reverse(run_.confluences)) {
    llvm::SmallVector<OpId, 2>& users = users_[met.lost];
    const llvm::ArrayRef<OpId> candidates = users_[met.kept];
    if (met.lost == met.kept) continue;
    for (const OpId* user = llvm::lower_bound(candidates, met.next);
         user != candidates.end() && users.size() < kMostUsers; ++user) {
      if (!llvm::is_contained(users, *user)) users.insert(llvm::lower_bound(users, *user), *user);
    }
  }
}

void Facts::find_regular_training() {
  for (const Operation& operation : run_.operations) {
    if (!is_backward_pass(operation)) continue;
    for (ScopeId id = operation.scope; id != 0 && !scope(id).is_rare(); id = scope(id).parent) {
      if (std::exchange(places_[id].trains_regularly, true)) break;
    }
  }
}

bool Facts::is_part_of(ObjectId part, ObjectId module) const {
  // Modules may register each other in a circle.
  constexpr int kDeepest = 64;
  for (int depth = 0; part != 0 && part != module && depth < kDeepest; ++depth)
    part = run_.births[part].parent;
  return part != 0 && part == module;
}

BatchLoop& Facts::loop_at(ScopeId scope) {
  const auto [entry, is_new] = loop_indices_.try_emplace(scope, loops_.size());
  if (is_new) {
    const Scope& own = run_.scopes[scope];
    loops_.push_back({.scope = scope, .is_seen = own.is_loop() && !own.is_unseen_loop()});
  }
  return loops_[entry->second];
}

bool Facts::skips_training(const Scope& arm) const {
  return !arm.reaches_backward && !arm.reaches_update &&
         scope(arm.branch().other_arm).reaches_backward;
}

void Facts::place_scopes() {
  places_.resize(run_.scopes.size());
  for (size_t id = places_.size() - 1; id > 0; --id) {
    places_[run_.scopes[id].parent].size += places_[id].size;
  }
  std::vector<uint32_t> placed_inside(places_.size());
  for (ScopeId id = 1; id < places_.size(); ++id) {
    const Scope& own = scope(id);
    const ScopePlace& outer = places_[own.parent];
    ScopePlace& place = places_[id];
    place.order = outer.order + 1 + placed_inside[own.parent];
    placed_inside[own.parent] += place.size;
    place.guard =
        own.is_rare() || skips_training(own) || own.branch().leaves != 0 ? id : outer.guard;
    place.is_in_dataset = own.call().role == CallRole::kDataset || outer.is_in_dataset;
  }
}

ScopeId Facts::loop_around(ScopeId id) const {
  return scope(id).is_loop() ? id : scope(id).above.loop;
}

ScopeId Facts::batch_loop_around(ScopeId id) const {
  ScopeId loop = loop_around(id);
  while (loop != 0 && !loop_indices_.contains(loop)) loop = scope(loop).above.loop;
  return std::max(loop, step_around(id));
}

bool Facts::is_inside(ScopeId inner, ScopeId outer) const {
  const ScopePlace& around = places_[outer];
  return places_[inner].order >= around.order && places_[inner].order < around.order + around.size;
}

// The innermost loop, unless it only accumulates gradients for an update further out.
ScopeId Facts::step_of(const Operation& backward) const {
  const ScopeId innermost = loop_around(backward.scope);
  for (ScopeId id = innermost; id != 0; id = scope(id).above.loop) {
    if (scope(id).reaches_update) return id;
  }
  return innermost;
}

void Facts::find_steps() {
  llvm::SmallSetVector<ScopeId, 4> steps;
  for (const Operation& operation : llvm::drop_begin(run_.operations)) {
    const ScopeId step = is_backward_pass(operation) ? step_of(operation) : 0;
    if (step != 0) steps.insert(step);
    for (ScopeId id = operation.scope; id != 0 && run_.has_named_steps; id = scope(id).parent) {
      if (!scope(id).call().is_named_step) continue;
      const ScopeId loop = loop_around(id);
      steps.insert(loop != 0 ? loop : id);
    }
  }
  for (const ScopeId step : steps) {
    // A function that holds whole training loops, or sets up what it trains, is a run and no step.
    if (scope(step).is_unseen_loop() && (steps.size() > 1 || builds_what_it_updates(*this, step)))
      continue;
    loop_at(step).role = kTraining;
  }
  for (ScopeId id = 1; id < run_.scopes.size(); ++id) {
    places_[id].step = loop_indices_.contains(id) ? id : places_[scope(id).parent].step;
  }
}

void Facts::find_training_in_steps() {
  for (const Operation& operation : run_.operations) {
    if (!is_backward_pass(operation)) continue;
    for (ScopeId id = operation.scope; id > step_around(operation.scope); id = scope(id).parent) {
      if (std::exchange(places_[id].trains_in_step, true)) break;
    }
  }
}

ScopeId Facts::batch_loop_of(const Operation& layer, ScopeId made_in, ObjectId model) const {
  const ScopeId step = step_around(layer.scope);
  const auto runs_no_batches = [&](ScopeId loop) {
    // A function that builds the model that it runs is a whole run, and no pass of its caller's
    // loop.
    if (scope(loop).is_unseen_loop())
      return model != 0 && is_inside(run_.births[model].scope, loop);
    return scope(loop).loop().passes == Passes::kModules ||
           frequency(made_in, loop).reason == Reason::kLeavesLoop;
  };
  ScopeId nearest = loop_around(made_in);
  while (nearest != 0 && nearest != step && runs_no_batches(nearest))
    nearest = scope(nearest).above.loop;
  // A loop that runs the model for this step's loss is part of the step.
  return step != 0 && (layer.modes.grad || nearest <= step) ? step : nearest;
}

void Facts::find_model_calls() {
  llvm::DenseMap<ScopeId, size_t> call_indices;
  // For each scope, the outermost call of a module, short of one that holds the training itself.
  std::vector<ScopeId> calls(places_.size());
  for (ScopeId id = 1; id < calls.size(); ++id) {
    if (step_around(id) == id) continue;
    calls[id] = calls[scope(id).parent];
    if (calls[id] == 0 && scope(id).call().module != 0 && !trains(id)) calls[id] = id;
  }
  for (const Operation& operation : llvm::drop_begin(run_.operations)) {
    if (operation.layer() == torch::LayerKind::kNone) continue;
    const ScopeId call = calls[operation.scope];
    // A constructor's trial run is not a use of the model.
    if (call == 0 ? !operation.has_weights : scope(call).call().role == CallRole::kConstructor)
      continue;
    const ScopeId made_in = call != 0 ? scope(call).parent : operation.scope;
    const ScopeId loop = batch_loop_of(operation, made_in, scope(call).call().module);
    const auto [entry, is_new] = call_indices.try_emplace(call);
    if (is_new || call == 0) {
      const CallScope& module = scope(call).call();
      entry->second = model_calls_.size();
      model_calls_.push_back({call != 0 ? scope(call).site : operation.site, made_in, module.module,
                              module.in_eval_mode, module.takes_nchw, loop});
    }
    ModelCall& made = model_calls_[entry->second];
    made.is_regular = made.is_regular || runs_on_every_pass(operation, made.loop);
    made.layers.push_back(&operation);
  }
  for (const ModelCall& call : model_calls_) {
    if (call.loop != 0) loop_at(call.loop).model_calls.push_back(call);
  }
}

void Facts::give_roles() {
  const bool program_trains = !steps().empty();
  for (BatchLoop& loop : loops_) {
    if (loop.role == kTraining) continue;
    if (program_trains) loop.role = kEvaluation;
    if (trains(loop.scope)) loop.role = kEpochs;
  }
}

std::optional<LoopRole> Facts::role_of(ScopeId loop) const {
  const auto known = loop_indices_.find(loop);
  if (known != loop_indices_.end()) return loops_[known->second].role;
  return scope(loop).is_loop() && trains(loop) ? std::optional(kEpochs) : std::nullopt;
}

bool Facts::is_unconditional(ScopeId inner, ScopeId other) const {
  for (; !is_inside(other, inner); inner = scope(inner).parent) {
    if (scope(inner).is_branch() && !scope(inner).is_certain()) return false;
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

bool Facts::reaches(const Operation& source, llvm::function_ref<bool(const Operation&)> is_goal,
                    llvm::function_ref<bool(const Operation&)> passes) const {
  bool found = false;
  follow(source, [&](const Operation& user) {
    found = found || is_goal(user);
    return !found && passes(user);
  });
  return found;
}

Frequency Facts::frequency(ScopeId inner, ScopeId loop) const {
  for (ScopeId id = places_[inner].guard; id > loop; id = places_[scope(id).parent].guard) {
    const Scope& guard = scope(id);
    const ScopeId left = guard.branch().leaves;
    // Where an interval guards all training, what runs with it runs on every step.
    if (places_[id].trains_in_step && !places_[loop].trains_regularly &&
        places_[inner].step == loop)
      continue;
    if (guard.is_rare()) return guard.branch().frequency;
    if (skips_training(guard)) return {Rate::kRarely, Reason::kSkipsTraining, guard.site};
    if (left != 0 && left <= loop) return {Rate::kRarely, Reason::kLeavesLoop, guard.site};
  }
  return {};
}

bool Facts::runs_on_every_pass(const Operation& operation, ScopeId loop) const {
  return is_inside(operation.scope, loop) && frequency(operation.scope, loop).rate != Rate::kRarely;
}

bool Facts::is_in_dataset(const Operation& operation) const {
  return places_[operation.scope].is_in_dataset;
}

bool Facts::is_per_element(const Operation& operation) const {
  const ScopeId loop = operation.input.element_of;
  return loop != 0 && !role_of(loop) && is_inside(operation.scope, loop);
}

llvm::ArrayRef<OpId> Facts::users(const Operation& operation) const {
  return users_[operation.result.origin];
}

}  // namespace trainlint::analysis
