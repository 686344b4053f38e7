// RUN: %check{benchmark-without-warmup}
//--- main.cpp
#include <ctime>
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
  const auto cold = std::clock();  // CHECK: :[[@LINE]]:{{.*}} advice: {{.*}}first run
  net(batch());
  torch::cuda::synchronize();
  const auto warm = std::clock();
  net(batch());
  torch::cuda::synchronize();
  std::cout << warm - cold << std::clock() - warm;
}
