#pragma once

#include <cstdint>
#include <vector>

namespace trainlint::probe {

/// Finds step boundaries in the stream of backward() calls. A step starts when a call site
/// repeats, which keeps a GAN's passes together, and the weights were updated in between, which
/// keeps micro-batches together.
class StepFinder {
 public:
  /// Returns whether the call from `site`, a hash of its stack, starts a step.
  bool on_backward(uint64_t site);
  void on_optimizer_step();
  /// Stands in for the update where the optimizer is the user's own.
  void on_zero_grad();

 private:
  enum class UpdateSign : uint8_t { kNone, kZeroGrad, kOptimizerStep };

  std::vector<uint64_t> sites_in_step_;
  UpdateSign sign_ = UpdateSign::kNone;
  bool updated_ = false;
  int calls_in_step_ = 0;
};

}  // namespace trainlint::probe
