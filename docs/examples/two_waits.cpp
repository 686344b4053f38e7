// As costly_wait.cpp, with gradient clipping, which waits too. Removing either wait gains little,
// since the other still holds the host back; removing both gains much more than the sum.

#include <torch/torch.h>

#include <iostream>

#include "models.h"
#include "support.h"

int main(int argc, char** argv) {
  torch::manual_seed(0);
  const int steps = step_count(argc, argv);
  const torch::Device device(torch::kCUDA);
  Mlp model(32, 4096, 6);
  model->to(device);
  torch::optim::SGD optimizer(model->parameters(), 0.05);

  Progress progress;
  double total_loss = 0;
  for (int step = 1; step <= steps; ++step) {
    const torch::Tensor features = prepare_batch(16384, 32, step).to(device, /*non_blocking=*/true);
    const torch::Tensor labels = features.slice(1, 0, kClasses).argmax(1);
    optimizer.zero_grad();
    torch::Tensor loss;
    {
      const Autocast autocast;
      loss = torch::cross_entropy_loss(model->forward(features), labels);
    }
    loss.backward();
    torch::nn::utils::clip_grad_norm_(model->parameters(), 1.0);
    optimizer.step();
    total_loss += loss.item<double>();
    if (step % kLogInterval == 0) {
      progress.print(step, loss);
    }
  }
  std::cout << "mean loss " << total_loss / steps << '\n';
}
