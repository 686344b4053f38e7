// RUN: %check{unaligned-dims}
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

nn::Linear layer(int64_t in, int64_t out) { return nn::Linear(in, out); }

int main(int argc, char**) {
  auto net = on_gpu(nn::Sequential(
      nn::Linear(250, 256),
      nn::Linear(256, 512 / 6),  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}width of 85
      layer(85, 512),  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}width of 85
      layer(512, argc),
      nn::Linear(argc, 37)));
  auto in_fp32 = on_gpu(nn::Sequential(nn::Linear(256, 85), nn::Linear(85, 256)));
  in_fp32->forward(batch());
  at::autocast::set_enabled(true);
  net->forward(batch());
}
