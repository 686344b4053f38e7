// RUN: %check{missing-zero-grad}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

int main() {
  auto net = on_gpu(nn::Linear(256, 256));
  auto other = on_gpu(nn::Linear(256, 256));
  torch::optim::SGD optimizer(net->parameters(), 0.1), others(other->parameters(), 0.1);
  for (int i = 0; i < 9; ++i) {
    others.zero_grad();
    net(batch()).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}nothing resets them
    optimizer.step();
  }
  for (int i = 0; i < 9; ++i) {
    net(batch()).sum().backward();
    optimizer.step();
    if (i % 4 == 0) net->zero_grad();
  }
  for (int i = 0; i < 9; ++i) {
    for (auto& p : net->parameters()) p.mutable_grad() = torch::Tensor();
    net(batch()).sum().backward();
    optimizer.step();
  }
}
