// RUN: %check{rebuilt-in-loop}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

void run_epoch(nn::Linear& net, torch::optim::Optimizer& optimizer) {
  for (int i = 0; i < 9; ++i) {
    net(batch()).sum().backward();
    optimizer.step();
  }
}

int main() {
  auto net = on_gpu(nn::Linear(256, 256));
  for (int epoch = 0; epoch < 9; ++epoch) {
    torch::optim::Adam optimizer(net->parameters());  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}throws away its state
    run_epoch(net, optimizer);
    torch::optim::SGD stateless(net->parameters(), 0.1);
    auto fold = on_gpu(nn::Linear(256, 256));
    torch::optim::Adam for_fold(fold->parameters());
  }
  for (int i = 0; i < 9; ++i) {
    torch::load(net, "net.pt");  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}from disk
    net(batch()).sum().backward();
  }
}
