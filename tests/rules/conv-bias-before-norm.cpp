// RUN: %check{conv-bias-before-norm}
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
  auto net = on_gpu(nn::Sequential(
      nn::Conv2d(3, 8, 3),  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}subtracted again
      nn::BatchNorm2d(8),
      nn::Conv2d(nn::Conv2dOptions(8, 8, 3).bias(false)), nn::BatchNorm2d(8),
      nn::Conv2d(8, 8, 3), nn::ReLU(), nn::BatchNorm2d(8),
      nn::Conv2d(8, 8, 3), nn::GroupNorm(2, 8)));
  for (int i = 0; i < 9; ++i) net->forward(batch()).sum().backward();

  auto frozen = on_gpu(nn::Sequential(nn::Conv2d(8, 8, 3), nn::BatchNorm2d(8)));
  frozen->eval();
  for (int i = 0; i < 9; ++i) frozen->forward(net->forward(batch())).sum().backward();
}
//--- through_getter.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Conv2dOptions options(64, 64, 3);
  options.bias() = false;
  torch::nn::Sequential model(torch::nn::Conv2d(options), torch::nn::BatchNorm2d(64));
  model->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step)
    model->forward(torch::ones({8, 64, 9, 9}, torch::kCUDA)).sum().backward();
}
