// RUN: %check{missing-zero-grad}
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
  auto net = on_gpu(nn::Linear(256, 256));
  auto other = on_gpu(nn::Linear(256, 256));
  torch::optim::SGD optimizer(net->parameters(), 0.1), others(other->parameters(), 0.1);
  for (int i = 0; i < 9; ++i) {
    others.zero_grad();
    net(batch()).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}nothing resets them
    optimizer.step();
  }
  for (int i = 0; i < 9; ++i) {
    net(batch()).sum().backward();
    optimizer.step();
    if (i % 4 == 0) net->zero_grad();
  }
  for (int i = 0; i < 9; ++i) {
    for (auto& p : net->parameters()) p.mutable_grad() = torch::Tensor();
    net(batch()).sum().backward();
    optimizer.step();
  }
}
//--- resets_by_hand.cpp
#include <torch/torch.h>
using torch::Tensor;

template <typename Reset>
void train(Reset reset) {
  torch::nn::Linear model(8, 8);
  torch::optim::SGD optimizer(model->parameters(), 0.1);
  for (int step = 0; step < 9; ++step) {
    model(torch::ones({8})).sum().backward();
    optimizer.step();
    for (Tensor& weight : model->parameters()) reset(weight, optimizer);
  }
}

void with_a_flat_bucket() {
  torch::nn::Linear model(8, 8);
  torch::optim::SGD optimizer(model->parameters(), 0.1);
  const Tensor bucket = torch::zeros({72});
  model->weight.mutable_grad() = bucket.narrow(0, 0, 64).view({8, 8});
  model->bias.mutable_grad() = bucket.narrow(0, 64, 8);
  for (int step = 0; step < 9; ++step) {
    bucket.zero_();
    model(torch::ones({8})).sum().backward();
    optimizer.step();
  }
}
void train_with_a_bucket() { with_a_flat_bucket(); }

int main() {
  using Optimizer = torch::optim::Optimizer;
  train([](Tensor& weight, Optimizer&) { weight.grad().mul_(0); });
  train([](Tensor& weight, Optimizer&) { weight.mutable_grad() *= 0; });
  train([](Tensor& weight, Optimizer&) { weight.grad().copy_(torch::zeros_like(weight)); });
  train([](Tensor& weight, Optimizer&) { torch::nn::init::zeros_(weight.grad()); });
  train([](Tensor& weight, Optimizer&) { std::memset(weight.grad().data_ptr(), 0, weight.nbytes()); });
  train([](Tensor& weight, Optimizer&) { Tensor& gradient = weight.mutable_grad(); gradient = Tensor(); });
#if TORCH_VERSION_MAJOR >= 2
  train([](Tensor&, Optimizer& optimizer) { std::bind(&Optimizer::zero_grad, &optimizer, true)(); });
#endif
}
