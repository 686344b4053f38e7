// RUN: %check{discarded-tensor-result}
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
  auto x = torch::ones({4});
  x.to(torch::kCUDA);  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}'to' returns
  torch::relu(x);  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}'relu' returns
  x.relu_();
  x.requires_grad_();
  (void)x.view({2, 2});
  batch().cpu();
  batch().matmul(batch());
  nn::ReLU()(x);
}
