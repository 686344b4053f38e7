// RUN: %check{eval-without-no-grad}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

void validate(nn::Linear& net) {
  for (int i = 0; i < 9; ++i) net(batch());
}

int main() {
  auto net = on_gpu(nn::Linear(256, 256));
  net(batch());
  for (int i = 0; i < 9; ++i) net(batch());  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}never comes
  for (int epoch = 0; epoch < 9; ++epoch) {
    for (int i = 0; i < 9; ++i) net(batch()).sum().backward();
    net(batch());  // a sample in the training loop, which is no validation loop
  }
  net->eval();
  net(batch());  // CHECK: :[[@LINE]]:{{.*}} advice: {{.*}}never comes
  const auto input = batch().requires_grad_();
  torch::autograd::grad({net(input).sum()}, {input});
  {
    torch::NoGradGuard no_grad;
    validate(net);
  }
  for (auto& p : net->parameters()) p.set_requires_grad(false);
  validate(net);
}
