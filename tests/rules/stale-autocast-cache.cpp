// RUN: %check{stale-autocast-cache}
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

int main() {
  auto net = on_gpu(nn::Linear(256, 256));
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  at::autocast::set_enabled(true);
  for (int i = 0; i < 9; ++i) {
    net(batch()).sum().backward();
    at::autocast::clear_cache();
    optimizer.step();
  }
  for (int i = 0; i < 9; ++i) {
    net(batch()).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}biases {{.*}} stop learning
    optimizer.step();
    if (i % 4 == 0) at::autocast::clear_cache();
  }
  auto unbiased = on_gpu(nn::Linear(nn::LinearOptions(256, 256).bias(false)));
  auto conv = on_gpu(nn::Conv1d(64, 64, 3));
  torch::optim::SGD of_unbiased(unbiased->parameters(), 0.1), of_conv(conv->parameters(), 0.1);
  for (int i = 0; i < 9; ++i) {
    unbiased(batch()).sum().backward();
    of_unbiased.step();
  }
  for (int i = 0; i < 9; ++i) {
    conv(batch()).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}model stops learning
    of_conv.step();
  }
  at::autocast::clear_cache();
  at::autocast::set_autocast_cache_enabled(false);
  for (int i = 0; i < 9; ++i) {
    net(batch()).sum().backward();
    optimizer.step();
  }
}
//--- not_updated.cpp
#include <ATen/autocast_mode.h>
#include <torch/torch.h>

torch::Tensor mixed(torch::nn::Conv1d& model, const torch::Tensor& input) {
  at::autocast::set_enabled(true);
  const auto output = model(input);
  at::autocast::set_enabled(false);
  return output.sum();
}

int main() {
  torch::nn::Conv1d teacher(64, 64, 3), student(64, 64, 3);
  teacher->to(torch::kCUDA);
  student->to(torch::kCUDA);
  const auto latent = torch::ones({8, 64, 9}, torch::kCUDA).requires_grad_();
  torch::optim::SGD distil(student->parameters(), 0.1), invert({latent}, 0.1);
  for (int step = 0; step < 9; ++step) {
    (mixed(teacher, latent * 2) - student(latent).sum()).backward();
    distil.step();
    invert.step();
  }
}
