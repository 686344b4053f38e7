// RUN: %check{blocking-transfer}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

int main(int, char** argv) {
  auto net = on_gpu(nn::Linear(256, 256));
  const auto constant = torch::ones({256});
  const auto anchors = torch::ones({3, 2});
  const auto samples = torch::ones({36, 256});
  auto loader = torch::data::make_data_loader(
      torch::data::datasets::MNIST(argv[1]).map(torch::data::transforms::Stack<>()));
  for (auto& example : *loader) {
    const auto x = example.data.to(torch::kCUDA);  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}blocks the host
    example.target.to(torch::kCUDA, /*non_blocking=*/true);  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}pageable
    example.data.pin_memory().to(torch::kCUDA, /*non_blocking=*/true);
    x.to(torch::kCUDA);
    constant.to(torch::kCUDA);
    for (int scale = 0; scale < 3; ++scale) anchors[scale].to(torch::kCUDA);
    torch::randn({256}).to(torch::kCUDA);
    net(x).sum().backward();
  }
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  for (int step = 0; step < 9; ++step) {
    for (int part = 0; part < 4; ++part) {
      net(samples[step * 4 + part].to(torch::kCUDA)).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} warning:
    }
    optimizer.step();
  }
  for (auto& example : *loader) net(example.data.to(torch::kCUDA));
}
