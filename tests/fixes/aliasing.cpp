// Fixes that would change which memory is shared, or how long it lasts, are withheld.
// RUN: %fix{dangling-*,from-blob-dtype,data-ptr-not-contiguous,learning-rate-set-on-copy}

// CHECK-NOT: {{clone|kFloat64|_tensor|contiguous\(\)|auto& group}}
// CHECK-COUNT-3: dangling-from-blob was not fixed: the buffer may be used again
// CHECK: from-blob-dtype was not fixed: the tensor is written to
// CHECK: dangling-data-ptr was not fixed: the pointer is used after the block
// CHECK: learning-rate-set-on-copy was not fixed: the groups may move
// CHECK: 6 errors

//--- main.cpp
#include <cstring>

#include "training.h"

Tensor filled_by_pointer() {
  std::vector<float> row(8);
  float* first = row.data();
  auto tensor = torch::from_blob(row.data(), {8});
  first[0] = 1;
  return tensor;
}
Tensor made_by_pointer() {
  std::vector<float> row(8);
  float* first = row.data();
  auto tensor = torch::from_blob(first, {8});
  row[0] = 1;
  return tensor;
}
Tensor filled_by_lambda() {
  std::vector<float> row(8);
  const auto fill = [&] { row[0] = 1; };
  auto tensor = torch::from_blob(row.data(), {8});
  fill();
  return tensor;
}
void export_to(std::vector<double>& out, const Tensor& result) {
  torch::from_blob(out.data(), {8}).copy_(result);
}
float read_after_block(const Tensor& x, bool doubles) {
  const float* kept = nullptr;
  if (doubles) {
    const float* twice = (x * 2).data_ptr<float>();
    kept = twice;
  }
  return kept != nullptr ? kept[1] : 0;
}
void add_group(torch::optim::SGD& optimizer, const Tensor& extra) {
  auto group = optimizer.param_groups()[0];
  optimizer.add_param_group(torch::optim::OptimizerParamGroup({extra}));
  group.options().set_lr(0.1);
}
void copy_rows(float* out) {
  const auto left = torch::ones({4, 8}).slice(1, 0, 4);
  for (int r = 0; r < 4; ++r) std::memcpy(out + r * 4, left.data_ptr<float>() + r * 8, 16);
}

// The other functions would crash, and stay so.
int main() {
  torch::optim::SGD optimizer({torch::ones({8})}, 0.1);
  add_group(optimizer, torch::ones({8}));
}
