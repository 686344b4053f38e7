// RUN: %check{inference-in-train-mode}
//--- main.cpp
#include <torch/torch.h>
namespace nn = torch::nn;
nn::Sequential make() { return nn::Sequential(nn::Linear(8, 8), nn::Dropout(0.5)); }
torch::Tensor batch() { return torch::ones({4, 8}); }
void prepare(nn::Sequential net);

struct Functional : nn::Module {
  torch::Tensor forward(torch::Tensor x) { return torch::dropout(layer(x), 0.5, is_training()); }
  nn::Linear layer = register_module("layer", nn::Linear(8, 8));
};

void train(nn::Sequential net) {
  net->train();
  for (int step = 0; step < 9; ++step) net->forward(batch()).sum().backward();
}

int main() {
  auto trained = make();
  train(trained);
  const torch::NoGradGuard no_grad;
  std::cout << trained->forward(batch());  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  auto forgotten = make();
  std::cout << forgotten->forward(batch());  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}dropout
  Functional functional;
  std::cout << functional.forward(batch());  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:

  auto ready = make();
  ready->eval();
  auto sampled = make();
  sampled->train();
  auto prepared = make();
  prepare(prepared);
  std::cout << ready->forward(batch()) << sampled->forward(batch()) << prepared->forward(batch());
  nn::BatchNorm1d recalibrated(8);
  for (int i = 0; i < 9; ++i) recalibrated(batch());
}
