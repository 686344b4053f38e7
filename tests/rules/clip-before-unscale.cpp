// RUN: %check{clip-before-unscale}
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
  auto net = on_gpu(nn::Linear(256, 256));
  const auto unscale = [&] {
    for (auto& p : net->parameters()) p.grad().div_(1024);
  };
  for (int i = 0; i < 9; ++i) {
    (net(batch()).sum() * 1024).backward();
    nn::utils::clip_grad_norm_(net->parameters(), 1);  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}still scaled
    unscale();
  }
  for (int i = 0; i < 9; ++i) {
    (net(batch()).sum() * 1024).backward();
    unscale();
    nn::utils::clip_grad_norm_(net->parameters(), 1);
  }
  for (int i = 0; i < 9; ++i) {
    (net(batch()).sum() * 1024).backward();
    nn::utils::clip_grad_norm_(net->parameters(), 1024.0);
    nn::utils::clip_grad_norm_(net->parameters(), argc * 1024.0);
    unscale();
  }
}
//--- only_measured.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear model(8, 8);
  for (int step = 0; step < 9; ++step) {
    (model(torch::ones({8})).sum() * 1024).backward();
    std::cout << torch::nn::utils::clip_grad_norm_(model->parameters(), std::numeric_limits<double>::infinity());
    for (auto& weight : model->parameters()) weight.grad().div_(1024);
  }
}
