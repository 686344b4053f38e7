// launch_bound.cpp with the sum of losses kept on the GPU. It stays in fp32 on purpose.

#include <torch/torch.h>

#include <iostream>

#include "models.h"
#include "support.h"

int main(int argc, char** argv) {
  torch::manual_seed(0);
  const int steps = step_count(argc, argv);
  const torch::Device device(torch::kCUDA);
  Mlp model(256, 256, 6);
  model->to(device);
  torch::optim::Adam optimizer(model->parameters(), 1e-4);
  const torch::Tensor features = torch::randn({256, 256}, device);
  const torch::Tensor labels = torch::randint(kClasses, {256}, torch::kLong).to(device);

  Progress progress;
  torch::Tensor total_loss = torch::zeros({}, device);
  for (int step = 1; step <= steps; ++step) {
    optimizer.zero_grad();
    const torch::Tensor loss = torch::cross_entropy_loss(model->forward(features), labels);
    loss.backward();
    optimizer.step();
    total_loss += loss.detach();
    if (step % 10 == 0) {
      progress.print(step, loss);
    }
  }
  std::cout << "mean loss " << total_loss.item<double>() / steps << '\n';
}
