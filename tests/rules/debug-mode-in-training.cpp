// RUN: %check{debug-mode-in-training}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

void train() {
  auto net = on_gpu(nn::Linear(256, 256));
  for (int i = 0; i < 9; ++i) net(batch()).sum().backward();
}

int main(int argc, char**) {
  { torch::autograd::DetectAnomalyGuard ended; }
  train();
  {
    torch::autograd::DetectAnomalyGuard guard;  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}always on
    train();
  }
  if (argc > 1) torch::autograd::AnomalyMode::set_enabled(true);
  train();
}
//--- only_after_a_failure.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear model(8, 8);
  for (int step = 0; step < 9; ++step) {
    try {
      model(torch::ones({8})).sum().backward();
    } catch (const c10::Error&) {
      const torch::autograd::DetectAnomalyGuard guard;
      model(torch::ones({8})).sum().backward();
    }
  }
}
