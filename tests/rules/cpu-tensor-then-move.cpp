// RUN: %check{cpu-tensor-then-move}
//--- main.cpp
#include <ATen/CPUGeneratorImpl.h>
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
  const auto generator = at::detail::createCPUGenerator(1);
  torch::randn({256}).to(torch::kCUDA);
  for (int i = 0; i < 9; ++i) {
    const auto noise = 0.1 * torch::randn({64, 256});  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}'randn'
    net(noise.to(torch::kCUDA)).sum().backward();
    torch::randn_like(batch()).to(torch::kCUDA);
    torch::randn({256}, generator).to(torch::kCUDA);
    auto filled = torch::zeros({256});
    filled[0] = i;
    filled.to(torch::kCUDA);
  }
}
//--- written_by_index.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear model(8, 8);
  model->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    auto rows = torch::zeros({4, 8});
    rows.index_put_({step % 4}, 1);
    model(rows.to(torch::kCUDA)).sum().backward();
  }
}
