#include "rules/catalogue.h"

#include <algorithm>
#include <array>

#include "rules/checks.h"

namespace trainlint::rules {

std::span<const Rule> catalogue() {
  using enum Level;
  static constexpr std::array kRules = {
      Rule{"sync-in-step", kWarning, "The host waits for the GPU on every training step",
           sync_in_step},
      Rule{"unsynced-timer", kWarning, "A host clock times GPU work without waiting for it",
           unsynced_timer},
      Rule{"missing-autocast", kWarning,
           "A training step runs its layers in fp32 with autocast off", missing_autocast},
      Rule{"fp32-cast-in-autocast", kWarning,
           "An activation is cast to full precision under autocast", fp32_cast_in_autocast},
      Rule{"conv-not-channels-last", kWarning, "Convolutions run on the GPU in NCHW layout",
           conv_not_channels_last},
      Rule{"redundant-sync", kWarning, "An explicit synchronize runs on every step",
           redundant_sync},
      Rule{"elementwise-host-access", kWarning,
           "A loop reads or writes a GPU tensor one element at a time", elementwise_host_access},
      Rule{"blocking-transfer", kWarning,
           "A step uploads its batch with a copy that makes the host wait", blocking_transfer},
      Rule{"cpu-tensor-then-move", kWarning, "A step makes a tensor on the CPU only to move it",
           cpu_tensor_then_move},
      Rule{"empty-cache-in-step", kWarning, "The allocator's cache is emptied on every step",
           empty_cache_in_step},
      Rule{"loop-invariant-tensor", kAdvice, "A step recomputes a tensor whose inputs never change",
           loop_invariant_tensor},
      Rule{"benchmark-without-warmup", kAdvice, "A timer measures a model's first ever run",
           benchmark_without_warmup},
      Rule{"eval-without-no-grad", kWarning, "A forward pass builds a graph that is never used",
           eval_without_no_grad},
      Rule{"loader-no-workers", kAdvice, "A training loader has no worker threads",
           loader_no_workers},
      Rule{"debug-mode-in-training", kWarning, "Anomaly detection is always on round a step",
           debug_mode_in_training},
      Rule{"unaligned-dims", kWarning, "A half-precision layer's width is no multiple of 8",
           unaligned_dims},
      Rule{"conv-bias-before-norm", kWarning,
           "A convolution adds a bias that the next norm removes", conv_bias_before_norm},
      Rule{"repeat-before-matmul", kWarning,
           "An operand is replicated across the batch only to be multiplied", repeat_before_matmul},
      Rule{"tf32-disabled", kAdvice, "A step runs fp32 matmuls with TF32 left off", tf32_disabled},
      Rule{"cudnn-benchmark-off", kAdvice, "A conv step never sets cuDNN's benchmark mode",
           cudnn_benchmark_off},
      Rule{"stale-autocast-cache", kError,
           "Autocast's cache outlives a weight update, so the model stops learning",
           stale_autocast_cache},
      Rule{"backward-in-autocast", kWarning, "The backward pass runs with autocast on",
           backward_in_autocast},
      Rule{"fp16-without-scaling", kWarning,
           "An fp16 loss is not scaled, so small gradients become zero", fp16_without_scaling},
      Rule{"clip-before-unscale", kError, "Gradients are clipped while they are still scaled",
           clip_before_unscale},
      Rule{"autocast-unsafe-op", kError, "An operation that throws under autocast",
           autocast_unsafe_op},
      Rule{"missing-zero-grad", kError, "An optimizer steps on gradients that are never reset",
           missing_zero_grad},
      Rule{"graph-retained-across-steps", kWarning,
           "A step's graph is kept alive by a sum or container", graph_retained_across_steps},
      Rule{"rebuilt-in-loop", kWarning,
           "An optimizer, loss scaler or model is built anew inside the loop", rebuilt_in_loop},
      Rule{"train-in-eval-mode", kError, "A model trains while it is still in eval mode",
           train_in_eval_mode},
      Rule{"discarded-tensor-result", kError,
           "The result of an out-of-place tensor call is dropped", discarded_tensor_result},
      Rule{"unregistered-module", kError, "A member module is used but never registered",
           unregistered_module},

  };
  return kRules;
}

const Rule* find_rule(std::string_view name) {
  if (name == kUnusedNolint.name) return &kUnusedNolint;
  const auto rule = std::ranges::find(catalogue(), name, &Rule::name);
  return rule != catalogue().end() ? &*rule : nullptr;
}

}  // namespace trainlint::rules
