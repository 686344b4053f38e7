// What the programs in this folder share. Each runs a fault and its remedy, prints both results,
// and exits with 1 if the fault did no harm.
#pragma once

#include <ATen/autocast_mode.h>
#include <torch/torch.h>

#include <cstdint>
#include <iomanip>
#include <iostream>
#include <string_view>

inline constexpr int kSteps = 300;
inline constexpr double kRate = 0.05;

inline torch::Device best_device() {
  return torch::cuda::is_available() ? torch::kCUDA : torch::kCPU;
}

struct Data {
  torch::Tensor input;
  torch::Tensor target;
};

/// A regression task. A model that has learned nothing has a mean squared error of about 1.
inline Data make_data(torch::Device device, int64_t rows = 256) {
  const torch::Tensor input = torch::randn({rows, 16});
  return {input.to(device), (input.sum(1, /*keepdim=*/true) / 4).to(device)};
}

/// Also restarts the random numbers, so that fault and remedy get the same weights and data.
inline torch::nn::Sequential make_model(torch::Device device) {
  torch::manual_seed(0);
  torch::nn::Sequential model(torch::nn::Linear(16, 64), torch::nn::ReLU(),
                              torch::nn::Linear(64, 1));
  model->to(device);
  return model;
}

inline void print(std::string_view measure, double faulty, double mended) {
  std::cout << std::setprecision(3) << measure << ": " << faulty << " with the fault, " << mended
            << " mended\n";
}

/// Returns the exit code.
inline int compare_losses(double faulty, double mended) {
  print("final loss", faulty, mended);
  const bool has_learned = mended < 0.01;
  return has_learned && !(faulty < 10 * mended) ? 0 : 1;  // NaN is harm too
}

/// Returns the exit code.
inline int compare_values(std::string_view measure, double faulty, double mended, double right) {
  print(measure, faulty, mended);
  return mended == right && faulty != right ? 0 : 1;
}

inline std::string_view first_line(const c10::Error& error) {
  const std::string_view message = error.what_without_backtrace();
  return message.substr(0, message.find('\n'));
}
