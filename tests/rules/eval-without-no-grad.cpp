// RUN: %check{eval-without-no-grad}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

void validate(nn::Linear& net) {
  for (int i = 0; i < 9; ++i) net(batch());
}

int main() {
  auto net = on_gpu(nn::Linear(256, 256));
  net(batch());
  for (int i = 0; i < 9; ++i) net(batch());  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}never comes
  for (int epoch = 0; epoch < 9; ++epoch) {
    for (int i = 0; i < 9; ++i) net(batch()).sum().backward();
    net(batch());  // a sample in the training loop, which is no validation loop
  }
  net->eval();
  net(batch());  // CHECK: :[[@LINE]]:{{.*}} advice: {{.*}}never comes
  const auto input = batch().requires_grad_();
  torch::autograd::grad({net(input).sum()}, {input});
  {
    torch::NoGradGuard no_grad;
    validate(net);
  }
  for (auto& p : net->parameters()) p.set_requires_grad(false);
  validate(net);
}
//--- scripts.cpp
#include <torch/script.h>
torch::jit::Module model;
extern "C" float predict(float* values) {
  return model({torch::from_blob(values, {1, 4})}).toTensor().item<float>();  // CHECK: scripts.cpp:[[@LINE]]:{{.*}} warning:
}
torch::Tensor perceptual_loss(const torch::Tensor& image, const torch::Tensor& features) {
  return torch::mse_loss(model.forward({image}).toTensor(), features);
}
void print_forces() { std::cout << model.forward({torch::ones({4, 3}).requires_grad_()}); }
