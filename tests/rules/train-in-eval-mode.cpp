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
//--- mode_changes_nothing.cpp
#include <torch/torch.h>
struct Net : torch::nn::Module {
  torch::Tensor forward(torch::Tensor x) { return torch::dropout(norm(x), 0.1, /*train=*/true); }
  torch::nn::BatchNorm1d norm =
      register_module("norm", torch::nn::BatchNorm1d(torch::nn::BatchNorm1dOptions(8).track_running_stats(false)));
};
int main() {
  Net net;
  torch::optim::SGD optimizer(net.parameters(), 0.1);
  net.eval();
  for (int step = 0; step < 9; ++step) {
    net.forward(torch::ones({4, 8})).sum().backward();
    optimizer.step();
  }
}
