#pragma once

#include <vector>

#include "basics.h"

namespace trainlint {
namespace detail {

inline Tensors gradients_of(const Tensors& parameters) {
  Tensors gradients;
  for (const torch::Tensor& parameter : parameters) {
    if (parameter.grad().defined()) gradients.push_back(parameter.grad());
  }
  return gradients;
}

/// A sparse tensor may list an element twice, so its values are merged first.
inline torch::Tensor stored_values(const torch::Tensor& tensor) {
  return tensor.is_sparse() ? tensor.coalesce()._values() : tensor;
}

}  // namespace detail

/// The norm of all the parameters' gradients taken together. It stays on the device.
inline torch::Tensor grad_norm(const std::vector<torch::Tensor>& parameters,
                               double norm_type = 2.0) {
  const torch::NoGradGuard no_grad;
  detail::Tensors values;
  for (const torch::Tensor& gradient : detail::gradients_of(parameters)) {
    const torch::Tensor stored = detail::stored_values(gradient);
    if (stored.numel() > 0) values.push_back(stored);
  }
  if (values.empty()) return torch::zeros({});
  const torch::Device device = values.front().device();
  detail::Tensors norms = at::_foreach_norm(values, norm_type);
  for (torch::Tensor& norm : norms) norm = norm.to(device);
  return torch::stack(norms).norm(norm_type);
}

/// Like torch::nn::utils::clip_grad_norm_, but the norm that it returns stays on the device.
inline torch::Tensor clip_grad_norm_(  // NOLINT(readability-identifier-naming)
    const std::vector<torch::Tensor>& parameters, double max_norm, double norm_type = 2.0) {
  const torch::NoGradGuard no_grad;
  const detail::Tensors gradients = detail::gradients_of(parameters);
  torch::Tensor total = grad_norm(parameters, norm_type);
  if (gradients.empty()) return total;
  const torch::Tensor scale = (max_norm / (total + 1e-6)).clamp_max(1.0);
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
  bool are_alike = true;
  for (const torch::Tensor& gradient : gradients) {
    are_alike = are_alike && gradient.device() == scale.device() && !gradient.is_sparse();
  }
  if (are_alike) {
    at::_foreach_mul_(gradients, scale);
    return total;
  }
#endif
  for (const torch::Tensor& gradient : gradients) {
    (gradient.is_sparse() ? gradient._values() : gradient).mul_(scale.to(gradient.device()));
  }
  return total;
}

}  // namespace trainlint
