#include "analyzer/fix/cautions.h"

#include <array>

namespace trainlint::fix {

std::span<const Caution> cautions() {
  static constexpr auto kCautions = std::to_array<Caution>({
      {"missing-autocast",
       "bf16 changes the numbers, so compare the loss over a whole run. Its casts may slow a step "
       "that is bound by kernel launches, so time the step too"},
      {"fp32-cast-in-autocast", "less runs in fp32 now, so compare the loss over a whole run"},
      {"conv-not-channels-last",
       "the new layout may slow a small or fp32 model, so time the step. Results round "
       "differently"},
      {"unsynced-timer", "the times are true now, but each new wait for the GPU may slow the step"},
      {"stale-autocast-cache",
       "the forward pass sees the updated weights now, so the loss changes"},
      {"cpu-tensor-then-move",
       "random tensors come from the GPU's generator now, so a seed gives another loss curve"},
      {"conv-bias-before-norm",
       "checkpoints lose the bias, and a seed gives other weights and another loss curve"},
  });
  return kCautions;
}

}  // namespace trainlint::fix
