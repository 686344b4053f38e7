// A half-typed statement does not take the next one with it.
// RUN: %check_broken{sync-in-step}
//--- main.cpp
#include <torch/torch.h>

int main() {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 100; ++step) {
    auto loss = weight * 2
    loss.backward();
    torch::Tensor other
    loss.item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
    other = loss * 2
    other.cpu()  // CHECK: :[[@LINE]]:{{.*}} warning:
  }
}
