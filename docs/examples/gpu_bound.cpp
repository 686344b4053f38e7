// A conv net that keeps the GPU busy, in fp32 and NCHW, with a timer that reads too early. Its
// schedule lies on a device chosen at run time: only a run can tell whether reading it waits.

#include <torch/torch.h>

#include <chrono>
#include <iostream>

#include "models.h"
#include "support.h"

int main(int argc, char** argv) {
  torch::manual_seed(0);
  const int steps = step_count(argc, argv);
  const torch::Device device(torch::kCUDA);
  const torch::Device schedule_device(argc > 2 ? argv[2] : "cpu");
  ConvNet model;
  model->to(device);
  torch::optim::SGD optimizer(model->parameters(), torch::optim::SGDOptions(0.1).momentum(0.9));
  const torch::Tensor schedule = torch::linspace(0.1, 0.01, steps + 1).to(schedule_device);
  torch::Tensor images = torch::randn({128, 3, 160, 160}, device);
  const torch::Tensor labels = torch::randint(kClasses, {128}, torch::kLong).to(device);

  Progress progress;
  std::chrono::duration<double, std::milli> forward_time{};
  double total_loss = 0;
  for (int step = 1; step <= steps; ++step) {
    optimizer.param_groups()[0].options().set_lr(schedule[step].item<double>());
    optimizer.zero_grad();
    torch::Tensor loss;
    {
      const auto start = std::chrono::steady_clock::now();
      loss = torch::cross_entropy_loss(model->forward(images), labels);
      forward_time += std::chrono::steady_clock::now() - start;
    }
    loss.backward();
    optimizer.step();
    total_loss += loss.item<double>();
    if (step % kLogInterval == 0) {
      progress.print(step, loss);
    }
  }
  std::cout << "mean loss " << total_loss / steps << '\n';
  std::cout << "forward ms " << forward_time.count() / steps << '\n';
}
