// An interval that guards a whole training loop does not make what runs before that loop a part of
// the outer step.
// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/torch.h>

int main(int count, char**) {
  const auto weight = torch::ones({8}, torch::device(torch::kCUDA).requires_grad(true));
  torch::optim::SGD optimizer({weight}, 0.1);
  for (int tick = 0; tick < 900; ++tick) {
    if (count > 1 && tick % 4 == 0) {
      std::cout << weight.sum().item<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} 'item'
      weight.sum().backward();
      optimizer.step();
    }
    if (count > 2 && tick % 64 == 0) {
      std::cout << weight.mean().item<float>();
      for (int epoch = 0; epoch < 4; ++epoch) {
        weight.sum().backward();
        optimizer.step();
        std::cout << weight.max().item<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} 'item'
      }
    }
  }
}
