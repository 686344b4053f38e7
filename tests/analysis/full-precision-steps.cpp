// Lower precision is not advised where it ruins the training, nor TF32 where cuBLAS does no work.
// RUN: %check{missing-autocast,tf32-disabled}

//--- main.cpp
#include <torch/torch.h>
namespace nn = torch::nn;

void by_lbfgs() {
  nn::Linear model(512, 512);
  model->to(torch::kCUDA);
  torch::optim::LBFGS optimizer(model->parameters());
  for (int step = 0; step < 9; ++step) {
    optimizer.step([&] {
      auto loss = model(torch::randn({8, 512}, torch::kCUDA)).sum();
      loss.backward();
      return loss;
    });
  }
}

void by_derivatives() {
  nn::Linear model(512, 512);
  model->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    auto x = torch::randn({8, 512}, torch::device(torch::kCUDA).requires_grad(true));
    auto slope = torch::autograd::grad({model(x).sum()}, {x}, {}, true, true)[0];
    slope.square().mean().backward();
  }
}

void recurrent() {
  nn::LSTM model(512, 512);
  model->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}}warning: {{.*}}[missing-autocast]
    std::get<0>(model(torch::randn({4, 8, 512}, torch::kCUDA))).sum().backward();
  }
}

int main() { by_lbfgs(), by_derivatives(), recurrent(); }
