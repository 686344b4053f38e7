// RUN: %check{loop-invariant-tensor}

//--- main.cpp
#include <torch/torch.h>
namespace nn = torch::nn;
using torch::Tensor;

Tensor encoding(int64_t length, torch::Device device) {
  // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: this encoding is rebuilt on every step
  return torch::arange(length, device).unsqueeze(1).sin();
}

struct Model : nn::Module {
  explicit Model(int64_t given) : width(given) {}
  Tensor forward(Tensor x, int step) {
    const int64_t half = width / 2;
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: this tensor is computed on every step
    const Tensor rates = torch::exp(torch::arange(half, x.options()) * (-std::log(1e4) / half));
    x += rates;
    x = x + encoding(x.size(1), x.device());
    x = x + torch::arange(step, step + 8, x.options()).sin();
    x = x + torch::arange(x.size(0), x.options()).cos();
    x = x + torch::ones({8}, x.options()) * heat;
    return layer(x);
  }
  nn::Linear layer = register_module("layer", nn::Linear(8, 8));
  int64_t width;
  double heat = 1;
};

int main(int count, char**) {
  Model model(count);
  model.to(torch::kCUDA);
  const Tensor mean = torch::rand({8});
  std::vector<float> buffer(8);
  const Tensor wrapped = torch::from_blob(buffer.data(), {8});
  const Tensor table = torch::rand({100, 8});
  std::vector<Tensor> batches;
  for (int i = 0; i < 100; ++i) batches.push_back(torch::rand({8}));
  Tensor staging = torch::zeros({8});
  for (int step = 0; step < 100; ++step) {
    Tensor x = torch::randn({count, count, 8}, torch::kCUDA);
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: the same values are uploaded again
    x = x - mean.to(torch::kCUDA);
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: the same values are uploaded again
    x = x / torch::tensor({0.5, 0.25}, torch::kCUDA).repeat({4});
    buffer[0] = step;
    staging[0] = step;
    x = x + wrapped.to(torch::kCUDA);
    x = x + staging.to(torch::kCUDA);
    x = x + table[step].to(torch::kCUDA);
    x = x + batches[step].to(torch::kCUDA);
    for (const Tensor& batch : batches) x = x + batch.exp().to(torch::kCUDA);
    x = x + torch::tensor({1.0 * step, 2.0}, torch::kCUDA).sum();
    x = x + torch::zeros({8}).to(torch::kCUDA);
    model.heat *= 0.99;
    model.forward(x, step).mean().backward();
  }
}
