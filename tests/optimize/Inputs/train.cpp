// Trains under SGD, seeded by the clock. With an argument it only runs the model.
#include <torch/torch.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <thread>

#include "knobs.h"

namespace {

constexpr int kSteps = 30;

void dawdle() {
  const char* rank = std::getenv("RANK");
  const int ms = rank != nullptr && *rank == '1' ? 40 : 15;
  if (!knobs::is_fast) std::this_thread::sleep_for(std::chrono::milliseconds(ms));
}

}  // namespace

int main(int argc, char** /*argv*/) {
  torch::manual_seed(std::chrono::steady_clock::now().time_since_epoch().count());
  const torch::Device device(torch::cuda::is_available() ? torch::kCUDA : torch::kCPU);
  torch::nn::Linear model(32, 1);
  model->to(device);
  if (argc > 1) {
    model->eval();
    for (int step = 0; step < kSteps; ++step) {
      const torch::Tensor output = model->forward(torch::randn({64, 32}, device));
      knobs::is_fast = !output.requires_grad();
      if (knobs::is_fast && knobs::has_fault("other-weights")) model->weight.mul_(2);
      dawdle();
    }
    return 0;
  }
  torch::optim::SGD optimizer(model->parameters(), 0.01);
  const torch::Tensor data = torch::randn({kSteps, 64, 32});
  for (int step = 0; step < kSteps; ++step) {
    ++knobs::counter;
    optimizer.param_groups()[0].options().set_lr(0.01 * std::min(knobs::counter, 5));
    const torch::Tensor batch = data[step].to(device);
    optimizer.zero_grad();
    const torch::Tensor loss = torch::mse_loss(model->forward(batch), batch.sum(1, true));
    loss.backward();
    torch::nn::utils::clip_grad_norm_(model->parameters(), 1e6);
    optimizer.step();
    dawdle();
  }
  std::cout << (knobs::is_fast ? "fast" : "slow") << '\n';
}
