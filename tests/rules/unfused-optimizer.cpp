// RUN: %check{unfused-optimizer}

//--- main.cpp
#include <torch/torch.h>
namespace nn = torch::nn;
namespace optim = torch::optim;
using torch::Tensor;

nn::Sequential mlp(torch::Device device) {
  nn::Sequential model(nn::Linear(8, 8), nn::ReLU(), nn::Linear(8, 8));
  model->to(device);
  return model;
}

void train(nn::Sequential& model, optim::Optimizer& optimizer, torch::Device device) {
  for (int step = 0; step < 100; ++step) {
    optimizer.zero_grad();
    model->forward(torch::randn({4, 8}, device)).mean().backward();
    optimizer.step();
  }
}

struct Trainer {
  // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: 'RMSprop' launches several kernels
  explicit Trainer(nn::Sequential given) : model(given), optimizer(given->parameters()) {}
  nn::Sequential model;
  optim::RMSprop optimizer;
};

struct Clipped : optim::SGD {
  using SGD::SGD;
};

struct Stack : nn::Module {
  explicit Stack(int depth) {
    for (int i = 0; i < depth; ++i) layers->push_back(nn::Linear(8, 8));
  }
  nn::Sequential layers = register_module("layers", nn::Sequential());
};

int main(int count, char**) {
  auto model = mlp(torch::kCUDA);
  // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: 'Adam' launches
  optim::Adam adam(model->parameters(), 1e-3);
  train(model, adam, torch::kCUDA);

  std::unique_ptr<optim::Optimizer> chosen;
  if (count > 1) {
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: 'AdamW' launches
    chosen = std::make_unique<optim::AdamW>(model->parameters());
  } else {
    chosen = std::make_unique<optim::Adagrad>(model->parameters());
  }
  train(model, *chosen, torch::kCUDA);

  Trainer trainer(model);
  train(model, trainer.optimizer, torch::kCUDA);

  // The one layer that the loop is seen to make stands for many.
  Stack stack(count);
  stack.to(torch::kCUDA);
  // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: 'SGD' launches
  optim::SGD deep(stack.parameters(), 0.1);
  train(stack.layers, deep, torch::kCUDA);

  Clipped own(model->parameters(), 0.1);
  train(model, own, torch::kCUDA);

  auto on_host = mlp(torch::kCPU);
  optim::Adam for_host(on_host->parameters());
  train(on_host, for_host, torch::kCPU);

  nn::Sequential small(nn::Linear(8, 8), nn::Linear(nn::LinearOptions(8, 8).bias(false)));
  small->to(torch::kCUDA);
  optim::Adam three(small->parameters());
  train(small, three, torch::kCUDA);

  Tensor image = torch::randn({4, 8}, torch::device(torch::kCUDA).requires_grad(true));
  optim::Adam one({image}, 0.1);
  train(model, one, torch::kCUDA);

  optim::Adam never_stepped(model->parameters());
}
