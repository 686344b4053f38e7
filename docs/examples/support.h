// What the example trainers share. Each takes the number of steps as its first argument.
#pragma once

#include <ATen/autocast_mode.h>
#include <torch/torch.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <vector>

inline constexpr int64_t kClasses = 16;
inline constexpr int kLogInterval = 50;

inline int step_count(int argc, char** argv) { return argc > 1 ? std::stoi(argv[1]) : 300; }

/// Runs CUDA ops in bf16 while it lives. LibTorch has no such guard.
class Autocast {
 public:
  Autocast() {
    at::autocast::set_autocast_dtype(at::kCUDA, at::kBFloat16);
    at::autocast::set_autocast_enabled(at::kCUDA, true);
  }
  ~Autocast() {
    at::autocast::set_autocast_enabled(at::kCUDA, false);
    at::autocast::clear_cache();
  }
  Autocast(const Autocast&) = delete;
  Autocast& operator=(const Autocast&) = delete;
};

/// Prints the loss, and the time per step since the last call.
class Progress {
 public:
  void print(int step, const torch::Tensor& loss) {
    const auto value = loss.item<double>();
    torch::cuda::synchronize();
    const auto now = std::chrono::steady_clock::now();
    const std::chrono::duration<double, std::milli> elapsed = now - last_;
    std::cout << "step " << step << " loss " << value << " ms/step "
              << elapsed.count() / (step - last_step_) << '\n'
              << std::flush;
    last_ = now;
    last_step_ = step;
  }

 private:
  int last_step_ = 0;
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

/// Like clip_grad_norm_, but the norm stays on the GPU.
inline void clip_without_waiting(const std::vector<torch::Tensor>& parameters, double max_norm) {
  std::vector<torch::Tensor> norms;
  norms.reserve(parameters.size());
  for (const torch::Tensor& parameter : parameters) {
    norms.push_back(parameter.grad().norm());
  }
  const torch::Tensor scale = (max_norm / (torch::stack(norms).norm() + 1e-6)).clamp_max(1.0);
  for (const torch::Tensor& parameter : parameters) {
    parameter.grad().mul_(scale);
  }
}

/// Stands for decoding and augmenting a batch: a few milliseconds of work on the host.
inline torch::Tensor prepare_batch(int64_t rows, int64_t columns, uint32_t seed) {
  torch::Tensor batch = torch::empty({rows, columns}, torch::TensorOptions().pinned_memory(true));
  auto* values = batch.data_ptr<float>();
  uint32_t state = seed + 1;
  for (int64_t index = 0; index < rows * columns; ++index) {
    for (int round = 0; round < 3; ++round) {
      state ^= state << 13U;
      state ^= state >> 17U;
      state ^= state << 5U;
    }
    values[index] = (static_cast<float>(state >> 8U) * 0x1p-23F) - 1.0F;
  }
  return batch;
}
