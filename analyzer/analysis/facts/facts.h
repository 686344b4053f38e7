#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <ranges>
#include <vector>

#include "analyzer/analysis/facts/loop_roles.h"
#include "analyzer/analysis/state/run.h"

namespace trainlint::analysis {

/// One call of a model from outside it, with the layers that ran.
struct ModelCall {
  Site site;
  ScopeId scope = 0;   ///< The scope that the call is made in.
  ObjectId model = 0;  ///< 0 for a layer that is applied to loose parameters.
  bool in_eval_mode = false;
  bool takes_nchw = false;
  ScopeId loop = 0;         ///< The batch loop that it belongs to, if any.
  bool is_regular = false;  ///< It is made on every pass of that loop.
  std::vector<const Operation*> layers;
};

/// A loop that trains or runs a model. It may also be a function that is declared to be a step.
struct BatchLoop {
  ScopeId scope = 0;
  LoopRole role = kServing;
  /// False where a pass is one call by unseen code, so what happens between passes is not known.
  bool is_seen = true;
  /// All that a pass does, apart from the batch loops nested in it.
  std::vector<const Operation*> operations;
  std::vector<ModelCall> model_calls;

  /// The first call into a model that runs a layer which passes the test, or null. One that is made
  /// on every pass goes before any that is not.
  [[nodiscard]] const ModelCall* first_call_with(
      llvm::function_ref<bool(const Operation&)> test) const;
  [[nodiscard]] auto all(OpKind kind) const {
    return operations | std::views::filter(
                            [kind](const Operation* operation) { return operation->kind == kind; });
  }
};

/// The answers that rules ask for, derived once from a run.
class Facts {
 public:
  explicit Facts(const Run& run);

  [[nodiscard]] const Run& run() const { return run_; }
  [[nodiscard]] const Scope& scope(ScopeId id) const { return run_.scopes[id]; }
  [[nodiscard]] const Operation& operation(OpId id) const { return run_.operations[id]; }

  [[nodiscard]] const std::vector<ModelCall>& model_calls() const { return model_calls_; }
  /// In the order in which they start.
  [[nodiscard]] const std::vector<BatchLoop>& batch_loops() const { return loops_; }
  [[nodiscard]] auto loops_with(LoopRoles roles) const {
    return loops_ |
           std::views::filter([roles](const BatchLoop& loop) { return (loop.role & roles) != 0; });
  }
  [[nodiscard]] auto steps() const { return loops_with(kTraining); }
  /// Nothing for a loop that neither trains nor runs a model.
  [[nodiscard]] std::optional<LoopRole> role_of(ScopeId loop) const;
  /// Whether `part` is that module, or is registered under it.
  [[nodiscard]] bool is_part_of(ObjectId part, ObjectId module) const;
  /// Whether a backward pass runs inside the scope.
  [[nodiscard]] bool trains(ScopeId id) const { return scope(id).reaches_backward; }

  /// How often code in `inner` runs over the passes of `loop`: rarely, or else as far as is known
  /// on every pass.
  [[nodiscard]] Frequency frequency(ScopeId inner, ScopeId loop) const;

  /// Whether the operation is in the loop and neither behind an interval nor on a way out of it.
  [[nodiscard]] bool runs_on_every_pass(const Operation& operation, ScopeId loop) const;
  [[nodiscard]] bool is_inside(ScopeId inner, ScopeId outer) const;
  /// The nearest loop that holds the scope, or 0.
  [[nodiscard]] ScopeId loop_around(ScopeId id) const;
  /// The innermost of `batch_loops` that holds the scope, or 0.
  [[nodiscard]] ScopeId batch_loop_around(ScopeId id) const;
  /// The innermost step that holds the scope, or 0.
  [[nodiscard]] ScopeId step_around(ScopeId id) const { return places_[id].step; }
  /// Whether `inner` runs whenever `other` does: no branch of its own stands before it.
  [[nodiscard]] bool is_unconditional(ScopeId inner, ScopeId other) const;
  [[nodiscard]] bool is_in_dataset(const Operation& operation) const;
  /// Whether it handles one element per pass of a loop, other than a batch loop, that it is in.
  [[nodiscard]] bool is_per_element(const Operation& operation) const;

  /// The operations that take this one's result.
  [[nodiscard]] llvm::ArrayRef<OpId> users(const Operation& operation) const;
  /// Visits what is computed from `source`, going on past each operation that `passes`.
  void follow(const Operation& source, llvm::function_ref<bool(const Operation&)> passes) const;
  /// Whether following `source` in that way meets an operation that `is_goal`.
  [[nodiscard]] bool reaches(const Operation& source,
                             llvm::function_ref<bool(const Operation&)> is_goal,
                             llvm::function_ref<bool(const Operation&)> passes) const;

 private:
  /// Where a scope stands in the tree of scopes. Its `guard` and `step` may be the scope itself.
  struct ScopePlace {
    uint32_t order = 0;  ///< In a walk that visits parents first.
    uint32_t size = 1;   ///< Of its subtree.
    ScopeId guard = 0;   ///< The innermost branch that may keep it from running on every pass.
    ScopeId step = 0;
    bool is_in_dataset = false;
    bool trains_regularly = false;  ///< For a loop: it has a backward pass that no interval guards.
    bool trains_in_step = false;    ///< It holds a backward pass of `step`, not of a nested step.
  };

  /// Whether the branch is taken instead of the one that trains, as for validation.
  [[nodiscard]] bool skips_training(const Scope& arm) const;
  void link_users();
  void place_scopes();
  void find_regular_training();
  [[nodiscard]] ScopeId batch_loop_of(const Operation& layer, ScopeId made_in,
                                      ObjectId model) const;
  [[nodiscard]] ScopeId step_of(const Operation& backward) const;
  void find_steps();
  void find_training_in_steps();
  void find_model_calls();
  void give_roles();
  BatchLoop& loop_at(ScopeId scope);

  const Run& run_;
  std::vector<BatchLoop> loops_;
  std::vector<ModelCall> model_calls_;
  llvm::DenseMap<ScopeId, size_t> loop_indices_;
  std::vector<ScopePlace> places_;
  std::vector<llvm::SmallVector<OpId, 2>> users_;
};

}  // namespace trainlint::analysis
