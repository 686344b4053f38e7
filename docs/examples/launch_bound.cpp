// A small MLP whose kernels are over before the host can launch the next. Its wait costs next to
// nothing, and autocast would only add launches.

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
  double total_loss = 0;
  for (int step = 1; step <= steps; ++step) {
    optimizer.zero_grad();
    const torch::Tensor loss = torch::cross_entropy_loss(model->forward(features), labels);
    loss.backward();
    optimizer.step();
    total_loss += loss.item<double>();
    if (step % 10 == 0) {
      progress.print(step, loss);
    }
  }
  std::cout << "mean loss " << total_loss / steps << '\n';
}
