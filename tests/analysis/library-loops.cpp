// Steps whose loop is in a library: L-BFGS's closure, and a callback.
// RUN: %check_broken{sync-in-step,unsynced-timer}
//--- closure.cpp
#include <torch/torch.h>

#include <chrono>
#include <iostream>

int main() {
  auto weight = torch::ones({9}, torch::device(torch::kCUDA).requires_grad(true));
  torch::optim::LBFGS optimizer({weight});
  optimizer.step([&] {
    const auto loss = weight.square().sum();
    loss.backward();
    std::cout << loss.item<float>();  // CHECK: closure.cpp:[[@LINE]]:{{.*}} warning: 'item'
    return loss;
  });
  const auto start = std::chrono::steady_clock::now();
  optimizer.step([&] {
    weight.sum().backward();
    return weight.sum();
  });
  std::cout << (std::chrono::steady_clock::now() - start).count();
}
//--- subscriber.cpp
#include <ros/ros.h>
#include <torch/torch.h>

int main() {
  auto weight = torch::ones({9}, torch::device(torch::kCUDA).requires_grad(true));
  torch::optim::SGD optimizer({weight}, 0.1);
  ros::NodeHandle node;
  node.subscribe("status", 1, [&] { weight.sum().item<float>(); });
  node.measure([&] {
    weight.sum().backward();
    optimizer.step();
    weight.sum().item<float>();
  });
  node.subscribe("image", 1, [&] {
    weight.sum().backward();
    optimizer.step();
    weight.sum().item<float>();  // CHECK: subscriber.cpp:[[@LINE]]:{{.*}} warning: 'item'
  });
}
