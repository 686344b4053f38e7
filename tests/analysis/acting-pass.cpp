// An agent acts on every pass and learns on some. Advice about the step goes where it learns.
// RUN: %check{missing-autocast}
//--- main.cpp
#include <torch/torch.h>

int main() {
  torch::nn::Linear policy(256, 256);
  policy->to(torch::kCUDA);
  torch::optim::SGD optimizer(policy->parameters(), 0.1);
  const auto states = torch::ones({64, 256}, torch::kCUDA);
  for (int tick = 0; tick < 1000; ++tick) {
    policy->eval();
    const auto action = policy(states).detach();
    if (tick % 50 == 0) {
      policy->train();
      const auto loss = policy(states).sum();  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning:
      optimizer.zero_grad();
      loss.backward();
      optimizer.step();
    }
  }
}
//--- replay.cpp
#include <torch/torch.h>

int main() {
  torch::nn::Linear actor(256, 256), critic(256, 256);
  actor->to(torch::kCUDA);
  critic->to(torch::kCUDA);
  const auto states = torch::ones({64, 256}, torch::kCUDA);
  for (int tick = 0; tick < 1000; ++tick) {
    const auto action = actor(states).detach();
    for (int epoch = 0; epoch < 40; ++epoch) {
      actor(states).sum().backward();  // CHECK: replay.cpp:[[@LINE]]:{{.*}} warning:
    }
    critic(action).sum().backward();  // CHECK: replay.cpp:[[@LINE]]:{{.*}} warning:
  }
}
