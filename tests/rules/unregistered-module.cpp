// RUN: %check{unregistered-module}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

struct Net : nn::Module {
  Net() { register_module("known", known); }
  torch::Tensor forward(torch::Tensor x) { return apart(activation(forgotten(known(x)))); }
  nn::Linear known{8, 8};
  nn::Linear forgotten{8, 8};  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}'forgotten'
  nn::Linear apart{8, 8};
  nn::Linear unused{8, 8};
  nn::ReLU activation;
};

int main() {
  Net net;
  torch::optim::SGD optimizer(net.apart->parameters(), 0.1);
  for (int i = 0; i < 9; ++i) net.forward(torch::ones({8})).sum().backward();
}
//--- tuple.cpp
#include <torch/torch.h>
struct Net : torch::nn::Module {
  Net() {
    int count = 0;
    std::apply([&](auto&... layer) { (register_module(std::to_string(count++), layer), ...); }, layers);
  }
  torch::Tensor forward(torch::Tensor x) { return std::get<0>(layers)(x); }
  std::tuple<torch::nn::Linear, torch::nn::Linear> layers{torch::nn::Linear(8, 8), torch::nn::Linear(8, 8)};
};
int main() {
  Net net;
  for (int step = 0; step < 9; ++step) net.forward(torch::ones({8})).sum().backward();
}
