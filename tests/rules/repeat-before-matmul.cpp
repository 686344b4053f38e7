// RUN: %check{repeat-before-matmul}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

int main(int argc, char**) {
  const auto tokens = torch::randn({argc, 64, 256}, torch::kCUDA);
  const auto matrix = torch::eye(256, torch::kCUDA);
  tokens.bmm(matrix.repeat({argc, 1, 1}));  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}'repeat'
  tokens.matmul(matrix.expand({argc, -1, -1}));  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}'expand'
  tokens.matmul(matrix.repeat({1, 1, 2}));
  const auto reused = matrix.repeat({argc, 1, 1});
  tokens.bmm(reused) + reused.sum();
}
