// What holds up every step, and what only looks as if it did.
// RUN: %check{sync-in-step}
//--- a_beside.cpp
#include <torch/torch.h>
#include <deque>
#include <thread>

torch::nn::Linear net(256, 256);
torch::Tensor loss_of_batch() { return net(torch::ones({8, 256}, torch::kCUDA)).sum(); }

int main(int argc, char**) {
  net->to(torch::kCUDA);
  std::deque<int> milestones(argc, 100);
  std::deque<int> refilled;
  for (int step = 0; step < 900; ++step) {
    loss_of_batch().backward();
    std::thread([] { std::cout << net->bias.min().item<float>(); }).detach();
    while (!milestones.empty() && milestones.front() <= step) {
      std::cout << net->bias.max().item<float>();
      milestones.pop_front();
    }
    while (!refilled.empty()) {
      std::cout << net->bias.sum().item<float>();  // CHECK: a_beside.cpp:[[@LINE]]:{{.*}} warning:
      refilled.pop_front();
    }
    refilled.push_back(step);
    if (step % 16 == 0) {
      loss_of_batch().backward();
      std::cout << net->bias.mean().item<float>();
    }
  }
}
//--- b_behind.cpp
#include <torch/torch.h>
torch::nn::Linear net(256, 256);
torch::Tensor loss_of_batch() { return net(torch::ones({8, 256}, torch::kCUDA)).sum(); }

int main() {
  net->to(torch::kCUDA);
  for (int tick = 0; tick < 900; ++tick) {
    if (tick % 4 != 0) continue;
    loss_of_batch().backward();
    std::cout << net->bias.sum().item<float>();  // CHECK: b_behind.cpp:[[@LINE]]:{{.*}} warning:
    if (tick % 100 == 0) std::cout << net->bias.max().item<float>();
  }
}
