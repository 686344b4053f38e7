// RUN: %check{backward-in-autocast}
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
  if (argc > 1) at::autocast::set_enabled(true);
  net(batch()).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}autocast on
  const auto loss = net(batch()).sum();
  if (argc > 1) at::autocast::set_enabled(false);
  loss.backward();
}
