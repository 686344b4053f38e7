// RUN: %check{fp16-without-scaling}
//--- main.cpp
#include <ATen/autocast_mode.h>
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

int main(int argc, char**) {
  auto net = on_gpu(nn::Linear(256, 256));
  at::autocast::set_enabled(true);
  for (int i = 0; i < 9; ++i) (net(batch()).sum() * 0.5).backward();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}not scaled
  for (int i = 0; i < 9; ++i) (net(batch()).sum() * 1024).backward();
  at::autocast::set_autocast_gpu_dtype(argc > 1 ? at::kHalf : at::kBFloat16);
  for (int i = 0; i < 9; ++i) net(batch()).sum().backward();
}
