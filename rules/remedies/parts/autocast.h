#pragma once

#include <ATen/autocast_mode.h>
#include <ATen/detail/CUDAHooksInterface.h>

#include <initializer_list>
#include <tuple>
#include <utility>
#include <vector>

#include "basics.h"

namespace trainlint {

namespace detail {

struct AutocastState {
  bool enabled;
  at::ScalarType dtype;
};

inline AutocastState autocast_state(at::DeviceType device) {
#if TRAINLINT_TORCH_AT_LEAST(2, 4)
  return {at::autocast::is_autocast_enabled(device), at::autocast::get_autocast_dtype(device)};
#else
  if (device == at::kCPU) {
    return {at::autocast::is_cpu_enabled(), at::autocast::get_autocast_cpu_dtype()};
  }
  return {at::autocast::is_enabled(), at::autocast::get_autocast_gpu_dtype()};
#endif
}

inline void set_autocast_state(at::DeviceType device, const AutocastState& state) {
#if TRAINLINT_TORCH_AT_LEAST(2, 4)
  at::autocast::set_autocast_dtype(device, state.dtype);
  at::autocast::set_autocast_enabled(device, state.enabled);
#else
  if (device == at::kCPU) {
    at::autocast::set_autocast_cpu_dtype(state.dtype);
    at::autocast::set_cpu_enabled(state.enabled);
  } else {
    at::autocast::set_autocast_gpu_dtype(state.dtype);
    at::autocast::set_enabled(state.enabled);
  }
#endif
  // Cached casts outlive weight updates, and do not record their dtype.
  at::autocast::clear_cache();
}

/// Whether the current GPU predates bf16, which is then slower than fp32 or missing.
inline bool gpu_lacks_bf16() {
  return torch::cuda::is_available() &&
         !at::detail::getCUDAHooks().supportsBFloat16ConvolutionWithCuDNNv8();
}

inline torch::Tensor widened(const torch::Tensor& tensor) {
  if (!tensor.defined()) return tensor;
  // Recurrent layers run in fp16 even when autocast is set to bf16.
  const bool is_narrow = tensor.scalar_type() == at::kBFloat16 || tensor.scalar_type() == at::kHalf;
  return is_narrow ? tensor.to(at::kFloat) : tensor;
}

inline void widen(torch::Tensor& tensor) { tensor = widened(tensor); }
inline void widen(std::vector<torch::Tensor>& tensors) {
  for (torch::Tensor& tensor : tensors) widen(tensor);
}
template <typename... Parts>
void widen(std::tuple<Parts...>& tuple);
template <typename First, typename Second>
void widen(std::pair<First, Second>& pair) {
  widen(pair.first);
  widen(pair.second);
}
template <typename Tuple, size_t... Indices>
void widen_parts(Tuple& tuple, std::index_sequence<Indices...> /*indices*/) {
  (void)std::initializer_list<int>{(widen(std::get<Indices>(tuple)), 0)...};
}
template <typename... Parts>
void widen(std::tuple<Parts...>& tuple) {
  widen_parts(tuple, std::index_sequence_for<Parts...>());
}

}  // namespace detail

/// Switches autocast on this thread until end() or the end of the scope, then restores what was
/// before. On a GPU without native bf16, asking for bf16 leaves everything in fp32.
class Autocast {
 public:
  explicit Autocast(bool enabled = true, at::ScalarType dtype = at::kBFloat16,
                    at::DeviceType device = at::kCUDA)
      : device_(device), before_(detail::autocast_state(device)) {
    const bool is_harmful =
        enabled && device == at::kCUDA && dtype == at::kBFloat16 && detail::gpu_lacks_bf16();
    detail::set_autocast_state(device, {enabled && !is_harmful, dtype});
  }
  ~Autocast() { end(); }
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;

  void end() {
    if (has_ended_) return;
    has_ended_ = true;
    detail::set_autocast_state(device_, before_);
  }

 private:
  at::DeviceType device_;
  detail::AutocastState before_;
  bool has_ended_ = false;
};

/// Runs `forward` under autocast and returns its result in fp32, so that the code round it sees no
/// change of dtype. The result is a tensor, or a vector, pair or tuple of them.
template <typename Forward>
auto autocast(const Forward& forward, at::ScalarType dtype, at::DeviceType device = at::kCUDA) {
  Autocast guard(true, dtype, device);
  auto result = forward();
  guard.end();
  detail::widen(result);
  return result;
}

/// The same in bf16.
template <typename Forward>
auto autocast(const Forward& forward, at::DeviceType device = at::kCUDA) {
  return trainlint::autocast(forward, at::kBFloat16, device);
}

}  // namespace trainlint
