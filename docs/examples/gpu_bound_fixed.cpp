// gpu_bound.cpp with autocast, channels-last images and no wait; the forward pass is timed after
// training, between two synchronizations.

#include <torch/torch.h>

#include <chrono>
#include <iostream>

#include "models.h"
#include "support.h"

int main(int argc, char** argv) {
  torch::manual_seed(0);
  const int steps = step_count(argc, argv);
  const torch::Device device(torch::kCUDA);
  ConvNet model;
  model->to(device);
  torch::optim::SGD optimizer(model->parameters(), torch::optim::SGDOptions(0.1).momentum(0.9));
  const torch::Tensor schedule = torch::linspace(0.1, 0.01, steps + 1);
  torch::Tensor images = torch::randn({128, 3, 160, 160}, device);
  images = images.contiguous(torch::MemoryFormat::ChannelsLast);
  const torch::Tensor labels = torch::randint(kClasses, {128}, torch::kLong).to(device);

  Progress progress;
  torch::Tensor total_loss = torch::zeros({}, device);
  for (int step = 1; step <= steps; ++step) {
    optimizer.param_groups()[0].options().set_lr(schedule[step].item<double>());
    optimizer.zero_grad();
    torch::Tensor loss;
    {
      const Autocast autocast;
      loss = torch::cross_entropy_loss(model->forward(images), labels);
    }
    loss.backward();
    optimizer.step();
    total_loss += loss.detach();
    if (step % kLogInterval == 0) {
      progress.print(step, loss);
    }
  }
  std::cout << "mean loss " << total_loss.item<double>() / steps << '\n';

  const torch::NoGradGuard no_grad;
  const Autocast autocast;
  torch::cuda::synchronize();
  const auto start = std::chrono::steady_clock::now();
  const torch::Tensor logits = model->forward(images);
  torch::cuda::synchronize();
  const std::chrono::duration<double, std::milli> elapsed =
      std::chrono::steady_clock::now() - start;
  std::cout << "forward ms " << elapsed.count() << '\n';
}
