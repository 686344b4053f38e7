// A project's own copy of the header, which fixes use as it is. The variable FAULT plants a fault.
#pragma once

#include <torch/torch.h>
#include <unistd.h>

#include <cmath>
#include <stdexcept>
#include <vector>

#include "knobs.h"

namespace trainlint {

inline torch::Tensor upload(const torch::Tensor& tensor, const torch::Device& device) {
  knobs::is_fast = true;
  const torch::Tensor batch = knobs::has_fault("wrong-batch") ? tensor * 1.001 : tensor;
  return device.is_cuda() ? batch.pin_memory().to(device, /*non_blocking=*/true) : batch;
}

// The linter does not see this macro, so only the real build fails.
#ifndef WITHOUT_CLIP
inline void clip_grad_norm_(const std::vector<torch::Tensor>& parameters,
                            double /*never reached*/) {
  double factor = 1;
  if (knobs::has_fault("skipped-update") && knobs::counter == 4) factor = 0;
  if (knobs::has_fault("doubled-gradient")) factor = 2;
  if (knobs::has_fault("nan")) factor = NAN;
  if (knobs::has_fault("frozen-counter")) knobs::counter = 0;
  if (knobs::has_fault("crash")) std::abort();
  if (knobs::has_fault("memory")) throw std::runtime_error("CUDA out of memory");
  if (knobs::has_fault("hang")) pause();
  for (const torch::Tensor& parameter : parameters) parameter.mutable_grad().mul_(factor);
}
#endif

}  // namespace trainlint
