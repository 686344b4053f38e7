// A named step that is called outside any loop may be readied by its caller.
// RUN: %check{missing-zero-grad,sync-in-step}
//--- .trainlint.yaml
version: 1
step-functions: [update]
//--- main.cpp
#include <torch/torch.h>

void update(torch::nn::Linear net, torch::optim::SGD& optimizer) {
  const auto loss = net(torch::ones({4}, torch::kCUDA)).sum();
  loss.backward();
  optimizer.step();
  loss.item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning: 'item'
}

int main() {
  torch::nn::Linear net(4, 4);
  net->to(torch::kCUDA);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  optimizer.zero_grad();
  update(net, optimizer);
}
