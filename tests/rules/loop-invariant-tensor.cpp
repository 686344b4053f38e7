// RUN: %check{loop-invariant-tensor}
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
  const auto fixed = batch();
  auto drifting = batch();
  for (int i = 0; i < 9; ++i) {
    net(fixed.sin()).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} advice: {{.*}}never change
    const auto scaled = fixed * i;
    const auto decayed = net->weight * 0.5;
    const auto dropped = torch::dropout(fixed, 0.5, true);
    fixed.clone().add_(batch());
    drifting = drifting * 0.5;
  }
}
