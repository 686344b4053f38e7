// What LibTorch's C++ frontend lacks for fast training, for LibTorch 2.1 to 2.14 and C++17. It
// needs no CUDA header and works without a GPU. From trainlint; copy and change it freely.

// Not '#pragma once': a project may hold several copies.
#ifndef TRAINLINT_REMEDIES_H
#define TRAINLINT_REMEDIES_H

#include <ATen/autocast_mode.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <torch/torch.h>

#include <chrono>
#include <tuple>
#include <utility>
#include <vector>

#define TRAINLINT_TORCH_AT_LEAST(major, minor) \
  (TORCH_VERSION_MAJOR * 100 + TORCH_VERSION_MINOR >= (major) * 100 + (minor))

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
  const bool is_bf16 = tensor.defined() && tensor.scalar_type() == at::kBFloat16;
  return is_bf16 ? tensor.to(at::kFloat) : tensor;
}

inline void widen(torch::Tensor& tensor) { tensor = widened(tensor); }
inline void widen(std::vector<torch::Tensor>& tensors) {
  for (torch::Tensor& tensor : tensors) widen(tensor);
}
template <typename First, typename Second>
void widen(std::pair<First, Second>& pair) {
  widen(pair.first);
  widen(pair.second);
}
template <typename... Parts>
void widen(std::tuple<Parts...>& tuple) {
  std::apply([](auto&... parts) { (widen(parts), ...); }, tuple);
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

/// Runs `forward` under bf16 autocast and returns its result in fp32, so that the code round it
/// sees no change of dtype. The result is a tensor, or a vector, pair or tuple of them.
template <typename Forward>
auto autocast(const Forward& forward, at::DeviceType device = at::kCUDA) {
  Autocast guard(true, at::kBFloat16, device);
  auto result = forward();
  guard.end();
  detail::widen(result);
  return result;
}

/// The same values laid out channels-last, if the tensor has 4 or 5 dimensions.
inline torch::Tensor channels_last(const torch::Tensor& tensor) {
  // Unlike 'contiguous', 'to' also marks a one-channel image, whose two layouts are the same bytes.
  if (tensor.dim() == 4) return tensor.to(at::MemoryFormat::ChannelsLast);
  return tensor.dim() == 5 ? tensor.to(at::MemoryFormat::ChannelsLast3d) : tensor;
}

/// Converts a module's weights in place; an optimizer that holds them stays valid.
inline void to_channels_last(torch::nn::Module& module) {
  for (const torch::Tensor& weights : module.parameters()) {
    weights.set_data(channels_last(weights.detach()));
  }
}
template <typename Contained>
void to_channels_last(torch::nn::ModuleHolder<Contained>& holder) {
  to_channels_last(*holder);
}

/// Like torch::nn::utils::clip_grad_norm_, but the norm that it returns stays on the device.
inline torch::Tensor clip_grad_norm_(  // NOLINT(readability-identifier-naming)
    const std::vector<torch::Tensor>& parameters, double max_norm, double norm_type = 2.0) {
  const torch::NoGradGuard no_grad;
  std::vector<torch::Tensor> gradients;
  for (const torch::Tensor& parameter : parameters) {
    if (parameter.grad().defined()) gradients.push_back(parameter.grad());
  }
  if (gradients.empty()) return torch::zeros({});
  const torch::Device device = gradients.front().device();
  bool on_one_device = true;
  std::vector<torch::Tensor> norms = at::_foreach_norm(gradients, norm_type);
  for (torch::Tensor& norm : norms) {
    on_one_device = on_one_device && norm.device() == device;
    norm = norm.to(device);
  }
  torch::Tensor total = torch::stack(norms).norm(norm_type);
  const torch::Tensor scale = (max_norm / (total + 1e-6)).clamp_max(1.0);
#if TRAINLINT_TORCH_AT_LEAST(2, 1)
  if (on_one_device) {
    at::_foreach_mul_(gradients, scale);
    return total;
  }
#endif
  for (const torch::Tensor& gradient : gradients) gradient.mul_(scale.to(gradient.device()));
  return total;
}

/// Adds up one-element tensors where they are, in double precision. Only reading waits.
class RunningSum {
 public:
  void add(const torch::Tensor& value, double weight = 1.0) {
    const torch::Tensor term = value.detach().reshape({});
    if (!sum_.defined()) {
      // Apple's GPUs have no doubles.
      sum_ = torch::zeros({}, term.options().dtype(term.is_mps() ? at::kFloat : at::kDouble));
    }
    sum_ = sum_.add(term, weight);
  }
  [[nodiscard]] double value() const { return sum_.defined() ? sum_.item<double>() : 0.0; }
  void reset() { sum_ = torch::Tensor(); }

  /// Adds the sum to a number on the host, and starts again.
  template <typename Number>
  void flush_into(Number& total) {
    total += static_cast<Number>(value());
    reset();
  }

 private:
  torch::Tensor sum_;
};

/// The weighted mean of one-element tensors. Only reading waits.
class RunningMean {
 public:
  void add(const torch::Tensor& value, double weight = 1.0) {
    sum_.add(value, weight);
    weight_ += weight;
  }
  /// NaN while there are no values.
  [[nodiscard]] double value() const { return sum_.value() / weight_; }
  void reset() {
    sum_.reset();
    weight_ = 0.0;
  }

 private:
  RunningSum sum_;
  double weight_ = 0.0;
};

/// Waits for the work queued on a device. On the CPU there is none.
inline void synchronize(const torch::Device& device) {
  if (device.is_cuda()) torch::cuda::synchronize(device.index());
}

/// Waits for each GPU that this process has used, and touches no other.
inline void synchronize() {
  const auto count = static_cast<c10::DeviceIndex>(torch::cuda::device_count());
  for (c10::DeviceIndex index = 0; index < count; ++index) {
    if (at::detail::getCUDAHooks().hasPrimaryContext(index)) torch::cuda::synchronize(index);
  }
}

/// Declared after a scope timer, it waits for the GPU just before that timer stops.
class SynchronizeOnExit {
 public:
  SynchronizeOnExit() = default;
  ~SynchronizeOnExit() {
    try {
      synchronize();
    } catch (const c10::Error& error) {
      TORCH_WARN(error.what_without_backtrace());
    }
  }
  SynchronizeOnExit(const SynchronizeOnExit&) = delete;
  SynchronizeOnExit& operator=(const SynchronizeOnExit&) = delete;
};

/// Wall-clock time that includes the GPU work queued since the start, and none from before.
class Timer {
 public:
  Timer() { restart(); }

  void restart() {
    synchronize();
    start_ = std::chrono::steady_clock::now();
  }
  [[nodiscard]] double elapsed_ms() const {
    synchronize();
    const auto elapsed = std::chrono::steady_clock::now() - start_;
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }

 private:
  std::chrono::steady_clock::time_point start_;
};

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

#endif  // TRAINLINT_REMEDIES_H
