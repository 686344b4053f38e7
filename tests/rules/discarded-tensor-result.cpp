// RUN: %check{discarded-tensor-result}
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
  auto x = torch::ones({4});
  x.to(torch::kCUDA);  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}'to' returns
  torch::relu(x);  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}'relu' returns
  x.relu_();
  x.requires_grad_();
  (void)x.view({2, 2});
  batch().cpu();
  batch().matmul(batch());
  nn::ReLU()(x);
}
//--- trials.cpp
#include <torch/torch.h>
bool is_positive_definite(const torch::Tensor& matrix) {
  try {
    torch::linalg_cholesky(matrix);
    return true;
  } catch (const c10::Error&) {
    return false;
  }
}
int main() {
  const auto matrix = torch::eye(4);
  try {
    matrix.to(torch::kCUDA);  // CHECK: trials.cpp:[[@LINE]]:{{.*}} error:
    return is_positive_definite(matrix);
  } catch (const c10::Error&) {
  }
}
//--- without_underscore.cpp
#include <torch/torch.h>
int main() {
  const auto values = torch::zeros({4}), places = torch::tensor({1}), one = torch::ones({1});
  values.index_put({places}, one);  // CHECK: :[[@LINE]]:{{.*}} error:
  values.index_put_({places}, one);
}
