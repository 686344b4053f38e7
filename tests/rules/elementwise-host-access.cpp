// RUN: %check{elementwise-host-access}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

void scan() {
  auto gpu = torch::zeros({100}, torch::kCUDA);
  auto host = gpu.cpu();
  auto rows = torch::zeros({100, 8}, torch::kCUDA);
  for (int i = 0; i < 100; ++i) {
    gpu[i].item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}reads
    gpu[i] = 1.f;  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}writes
    rows.index_put_({i, 0}, 1.f);  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}writes
    host[i] = host[i].item<float>() + 1;
    gpu[0].item<float>();
    rows[i] = 0.f;
    if (i % 50 == 0) gpu[i].item<float>();
  }
}

int main() {
  for (int round = 0; round < 9; ++round) scan();
  const auto last = batch().sum(1);
  for (int i = 0; i < 64; ++i) last[i].item<float>();  // CHECK: :[[@LINE]]:{{.*}} advice: {{.*}}reads
}
