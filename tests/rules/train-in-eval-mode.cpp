// RUN: %check{train-in-eval-mode}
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
  auto net = on_gpu(nn::Sequential(nn::Linear(256, 256), nn::Dropout()));
  auto teacher = on_gpu(nn::Sequential(nn::Linear(256, 256), nn::Dropout()));
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  teacher->eval();
  for (int epoch = 0; epoch < 9; ++epoch) {
    net->train();
    for (int i = 0; i < 9; ++i) {
      (teacher->forward(batch()) - net->forward(batch())).sum().backward();
      optimizer.step();
    }
    net->eval();
  }
  net->train();
  for (int epoch = 0; epoch < 9; ++epoch) {
    for (int i = 0; i < 9; ++i) {
      net->forward(batch()).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}eval mode
      optimizer.step();
    }
    net->eval();
  }
}
