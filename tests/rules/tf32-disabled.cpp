// RUN: %check{tf32-disabled}
//--- a_reported.cpp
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
  for (int i = 0; i < 9; ++i) net(batch()).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} advice: {{.*}}tensor cores
  auto conv = on_gpu(nn::Conv2d(64, 64, 3));
  for (int i = 0; i < 9; ++i) conv(batch()).sum().backward();
}
//--- b_silent.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

int main() {
  at::globalContext().setAllowTF32CuBLAS(false);
  auto net = on_gpu(nn::Linear(256, 256));
  for (int i = 0; i < 9; ++i) net(batch()).sum().backward();
}
