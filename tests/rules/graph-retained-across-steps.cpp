// RUN: %check{graph-retained-across-steps}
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
  auto total = torch::zeros({}, torch::kCUDA), mean = total.clone();
  torch::Tensor fresh;
  std::vector<torch::Tensor> history, scratch;
  for (int i = 0; i < 9; ++i) {
    const auto loss = net(batch()).sum();
    loss.backward();
    total = total + loss;  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}alive
    history.push_back(loss);  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}alive
    mean += loss.detach();
    fresh = torch::zeros({}, torch::kCUDA);
    fresh += loss;
    scratch.push_back(loss);
    scratch.clear();
  }
}
//--- tested_first.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear model(8, 8);
  auto total = torch::zeros({});
  for (int step = 0; step < 9; ++step) {
    auto loss = model(torch::ones({8})).sum();
    loss.backward();
    if (loss.requires_grad()) loss = loss.detach();
    total += loss;
  }
}
