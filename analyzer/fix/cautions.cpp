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
      {"missing-cuda-graph",
       "a replay runs none of the model's host code, so keep that in mind when you edit it. A "
       "graph takes memory, and gains nothing where the GPU is the limit"},
      {"unfused-optimizer", "updates round differently, so a seed may give another loss curve"},
      {"hand-written-attention", "results round differently, and dropout draws other numbers"},
      {"tf32-disabled", "matmuls keep fewer bits now, so compare the loss over a whole run"},
      {"cudnn-benchmark-off",
       "the first step with each input size is slow now, and runs may round differently"},
      {"loader-no-workers",
       "each worker holds a copy of the dataset object, and random transforms are no longer "
       "repeatable"},
      {"conv-bias-before-norm",
       "checkpoints lose the bias, and a seed gives other weights and another loss curve"},
  });
  return kCautions;
}

}  // namespace trainlint::fix
