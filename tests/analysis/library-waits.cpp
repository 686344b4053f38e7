// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/torch.h>
namespace F = torch::nn::functional;
int main() {
  const auto weight = torch::ones({8, 8}, torch::device(torch::kCUDA).requires_grad(true));
  const auto labels = torch::zeros({8}, torch::device(torch::kCUDA).dtype(torch::kLong));
  for (int step = 0; step < 9; ++step) {
    auto x = weight * 2;
    x.masked_fill(x > 1, x.min());  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: {{.*}}an argument that is a GPU tensor
    x.masked_fill(x > 1, 0);
    torch::where(x > 1, x, torch::tensor(0.f));  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: {{.*}}0-dim CPU tensor
    torch::max(x, torch::tensor(0.f));
    torch::matrix_power(x, -1);  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning:
    torch::matrix_power(x, 2);
    F::cross_entropy(x, labels, F::CrossEntropyFuncOptions().weight(x[0]).label_smoothing(0.1));  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning:
    F::cross_entropy(x, labels, F::CrossEntropyFuncOptions().label_smoothing(0.1));
    x.detach().prod();
    x.prod().backward();  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: {{.*}}the gradient of 'prod'
  }
}
