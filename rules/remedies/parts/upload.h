#pragma once

#include <cstring>

#include "basics.h"

namespace trainlint {
namespace detail {

/// 'pin_memory' copies with all of LibTorch's threads. For an ordinary batch, waking them takes
/// longer than the copy, and far longer beside loader workers.
inline torch::Tensor pin_serially(const torch::Tensor& dense) {
  constexpr size_t kLargestBytes = size_t{16} << 20U;
  const bool is_plain =
      !dense.requires_grad() && !dense.is_quantized() && !dense.is_conj() && !dense.is_neg();
  if (!is_plain || dense.numel() == 0 || dense.nbytes() > kLargestBytes || dense.is_pinned()) {
    return dense.pin_memory();
  }
  torch::Tensor pinned =
      torch::empty_strided(dense.sizes(), dense.strides(), dense.options().pinned_memory(true));
  std::memcpy(pinned.data_ptr(), dense.data_ptr(), dense.nbytes());
  return pinned;
}

}  // namespace detail

/// Like 'tensor.to(device)', but the host goes on while the copy runs. A tensor that is pinned
/// already is read in place, so leave it unchanged until the GPU has caught up.
inline torch::Tensor upload(const torch::Tensor& tensor, const torch::Device& device) {
  const bool can_pin = device.is_cuda() && tensor.is_cpu() && tensor.layout() == at::kStrided;
  torch::Tensor source = tensor;
  if (can_pin) {
    // Pinning keeps the strides, so it cannot take a broadcast view.
    source =
        detail::pin_serially(tensor.is_non_overlapping_and_dense() ? tensor : tensor.contiguous());
  }
  return source.to(device, /*non_blocking=*/can_pin);
}

}  // namespace trainlint
