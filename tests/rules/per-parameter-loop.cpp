// RUN: %check{per-parameter-loop}

//--- main.cpp
#include <torch/torch.h>
namespace nn = torch::nn;
using torch::Tensor;

void soften(nn::Module& target, const nn::Module& source) {
  const torch::NoGradGuard no_grad;
  auto kept = target.named_parameters();
  // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: this loop launches kernels for each parameter
  for (const auto& entry : source.named_parameters()) kept[entry.key()].lerp_(entry.value(), 0.01);
}

struct Listed : nn::Module {
  Listed() {
    for (int i = 0; i < 4; ++i) weights.push_back(register_parameter("w" + std::to_string(i), torch::eye(8)));
  }
  Tensor forward(Tensor x) {
    for (const Tensor& weight : weights) x = x.matmul(weight);
    for (int time = 0; time < 5; ++time) x = x * gain;
    return x;
  }
  std::vector<Tensor> weights;
  Tensor gain = register_parameter("gain", torch::ones({8}));
};

int main() {
  Listed model, target;
  model.to(torch::kCUDA);
  target.to(torch::kCUDA);
  torch::optim::SGD optimizer(model.parameters(), 0.1);
  const std::vector<Tensor> parameters = model.parameters();
  for (int step = 0; step < 100; ++step) {
    Tensor loss = model.forward(torch::randn({4, 8}, torch::kCUDA)).mean();
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice:
    for (const Tensor& parameter : parameters) loss = loss + parameter.abs().sum();
    optimizer.zero_grad();
    loss.backward();
    std::vector<Tensor> norms, gradients;
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice:
    for (size_t i = 0; i < parameters.size(); ++i) norms.push_back(parameters[i].grad().norm());
    for (auto& group : optimizer.param_groups()) {
      // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice:
      for (auto& parameter : group.params()) parameter.grad().clamp_(-1, 1);
    }
    for (const Tensor& parameter : parameters) gradients.push_back(parameter.grad().view(-1));
    for (Tensor& parameter : target.parameters()) parameter.set_requires_grad(false);
    at::_foreach_mul_(gradients, 0.5);
    optimizer.step();
    soften(target, model);
    for (const Tensor& parameter : parameters) {
      if (step % 10 == 0) norms.push_back(parameter.norm());
    }
  }
}
