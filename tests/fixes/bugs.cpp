// RUN: %fix{dangling-*,from-blob-dtype,data-ptr-not-contiguous,learning-rate-set-on-copy,guard-covers-nothing}

// CHECK: return torch::from_blob(row.data(), {8}).clone().view({2, 4});
// CHECK: auto tensor = torch::from_blob(row.data(), {8});
// CHECK: torch::from_blob(reals.data(), {8}, torch::kFloat64).to(torch::kFloat) + window
// CHECK: const auto twice_tensor = (x * 2);
// CHECK: const float* twice = twice_tensor.data_ptr<float>();
// CHECK: std::memcpy(flat, turned.contiguous().data_ptr<float>(), sizeof(flat));
// CHECK: std::memcpy(turned.data_ptr<float>(), flat, sizeof(flat));
// CHECK: for (auto& group : optimizer.param_groups())
// CHECK: const torch::NoGradGuard guard;
// CHECK: fixed 6 findings

//--- main.cpp
#include <torch/torch.h>

#include <cstring>

torch::Tensor window() {
  std::vector<float> row(8);
  return torch::from_blob(row.data(), {8}).view({2, 4});
}

torch::Tensor filled_later() {
  std::vector<float> row(8);
  auto tensor = torch::from_blob(row.data(), {8});
  row[0] = 1;
  return tensor;
}

int main() {
  std::vector<double> reals(8);
  const auto x = torch::from_blob(reals.data(), {8}) + window().flatten() + filled_later();

  const float* twice = (x * 2).data_ptr<float>();
  float flat[8] = {twice[1]};

  const auto turned = torch::ones({2, 4}).t();
  std::memcpy(flat, turned.data_ptr<float>(), sizeof(flat));
  std::memcpy(turned.data_ptr<float>(), flat, sizeof(flat));

  torch::optim::SGD optimizer({x}, 0.1);
  for (auto group : optimizer.param_groups()) group.options().set_lr(0.01);

  torch::NoGradGuard();
  std::cout << x * 2;
}
