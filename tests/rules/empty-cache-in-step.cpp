// RUN: %check{empty-cache-in-step}
//--- main.cpp
#include <c10/cuda/CUDACachingAllocator.h>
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
  for (int i = 0; i < 9; ++i) {
    net(batch()).sum().backward();
    c10::cuda::CUDACachingAllocator::emptyCache();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}every step
    if (i % 4 == 0) c10::cuda::CUDACachingAllocator::emptyCache();
  }
  c10::cuda::CUDACachingAllocator::emptyCache();
}
