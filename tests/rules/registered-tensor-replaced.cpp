// RUN: %check{registered-tensor-replaced}
//--- main.cpp
#include <torch/torch.h>
namespace nn = torch::nn;
struct Net : nn::Module {
  Net() {
    scale = register_parameter("scale", torch::ones({8}));
    head->weight = embedding->weight;
  }
  torch::Tensor forward(torch::Tensor x) {
    normalized->weight = scale * head->weight / head->weight.norm();
    return normalized(head(embedding(x) * scale));
  }
  nn::Linear normalized = register_module("normalized", nn::Linear(8, 8));
  torch::Tensor scale;
  nn::Embedding embedding = register_module("embedding", nn::Embedding(8, 8));
  nn::Linear head = register_module("head", nn::Linear(8, 8));
};

int main() {
  Net net;
  torch::optim::SGD optimizer(net.parameters(), 0.1);
  for (int step = 0; step < 9; ++step) {
    net.forward(torch::zeros({4}, torch::kLong)).sum().backward();
    optimizer.step();
    net.scale = net.scale.clamp(0, 1);  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}'scale' is registered
    net.head->bias = net.head->bias.to(torch::kFloat);
    net.embedding->weight.set_data(net.embedding->weight / 2);
  }
  nn::Linear only_run(8, 8);
  only_run->weight = torch::ones({8, 8});
  only_run(torch::ones({8}));
}
