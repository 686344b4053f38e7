#pragma once

#include "basics.h"

namespace trainlint {

/// Like 'tensor.to(device)', but the host goes on while the copy runs. A tensor that is pinned
/// already is read in place, so leave it unchanged until the GPU has caught up.
inline torch::Tensor upload(const torch::Tensor& tensor, const torch::Device& device) {
  const bool can_pin = device.is_cuda() && tensor.is_cpu() && tensor.layout() == at::kStrided;
  torch::Tensor source = tensor;
  if (can_pin) {
    // Pinning keeps the strides, so it cannot take a broadcast view.
    source = (tensor.is_non_overlapping_and_dense() ? tensor : tensor.contiguous()).pin_memory();
  }
  return source.to(device, /*non_blocking=*/can_pin);
}

}  // namespace trainlint
