#pragma once

#include <memory>
#include <thread>

#include "basics.h"

namespace trainlint {

/// Copies a value to the host as soon as the GPU has it. Reading it then waits for nothing that
/// was queued later, so the GPU stays busy:
///     const trainlint::EarlyRead early_loss(loss);
///     loss.backward();
///     std::cout << early_loss.get().item<float>();
class EarlyRead {
 public:
  explicit EarlyRead(const torch::Tensor& value) {
    if (!value.defined()) return;
    copy_ = value.detach().to(at::kCPU, /*non_blocking=*/value.is_cuda(), /*copy=*/true);
    if (!value.is_cuda()) return;
    copied_ = std::make_unique<c10::Event>(at::kCUDA);
    copied_->record(detail::current_stream(value.device()));
  }

  /// The value as it was at the construction, on the CPU.
  [[nodiscard]] const torch::Tensor& get() const {
    while (copied_ != nullptr && !copied_->query()) std::this_thread::yield();
    return copy_;
  }

 private:
  torch::Tensor copy_;
  std::unique_ptr<c10::Event> copied_;
};

}  // namespace trainlint
