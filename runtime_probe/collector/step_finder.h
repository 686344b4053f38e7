#pragma once

#include <cstdint>
#include <unordered_set>
#include <vector>

namespace trainlint::probe {

/// Finds step boundaries in the stream of backward() calls. A step starts when a call site
/// repeats, which keeps a GAN's passes together, and the weights were updated in between, which
/// keeps micro-batches together.
class StepFinder {
 public:
  /// Returns whether the call from `site`, a hash of its stack, starts a step.
  bool on_backward(uint64_t site);
  /// An optimizer's step. However often it calls a closure, as L-BFGS does, it is one step.
  void on_update_begin();
  void on_update_end();
  /// A graph that holds backward() was replayed. It says nothing of how eager steps update.
  void on_replayed_update() { updated_ = true; }
  /// Stands in for the update where the optimizer is the user's own.
  void on_zero_grad();

 private:
  enum class UpdateSign : uint8_t { kNone, kZeroGrad, kOptimizerStep };

  std::vector<uint64_t> sites_in_step_;
  UpdateSign sign_ = UpdateSign::kNone;
  bool updated_ = false;
  int calls_in_step_ = 0;
  int open_updates_ = 0;
  bool closure_ran_ = false;
};

/// Finds step boundaries in a stream of calls with no updates: a step starts when a call repeats.
class RepeatFinder {
 public:
  bool on_call(uint64_t site);

 private:
  std::unordered_set<uint64_t> sites_in_step_;
};

}  // namespace trainlint::probe
