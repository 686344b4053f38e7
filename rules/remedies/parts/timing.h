#pragma once

#include <ATen/detail/CUDAHooksInterface.h>

#include <chrono>

#include "basics.h"

namespace trainlint {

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

}  // namespace trainlint
