// RUN: %check{from-blob-dtype}
//--- main.cpp
#include <torch/torch.h>
void wrap(std::vector<double>& reals, std::vector<int>& labels, std::vector<uint16_t>& halves,
          std::vector<uint8_t>& bytes, std::vector<uint32_t>& counts, void* raw,
          torch::TensorOptions options) {
  torch::from_blob(reals.data(), {4});  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}holds Float64, {{.*}} as Float32, its default
  torch::from_blob((void*)labels.data(), {4}, torch::kLong);  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}holds Int32, {{.*}} as Int64
  torch::from_blob(labels.data(), {4}, torch::dtype<float>());  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  torch::from_blob(reals.data(), {4}, torch::dtype(torch::kDouble).requires_grad(false));
  torch::from_blob(labels.data(), {4}, torch::dtype<int>());
  torch::from_blob(reals.data(), {4}, options);
  torch::from_blob(halves.data(), {4}, torch::kHalf);
  torch::from_blob(bytes.data(), {4});
  torch::from_blob(counts.data(), {4}, torch::kInt);
  torch::from_blob(raw, {4});
}

template <typename T>
torch::Tensor either(T* data) {
  if (std::is_same<T, float>::value) return torch::from_blob(data, {4});
  return torch::from_blob(data, {4}, torch::kDouble);
}
int main() {
  double data[4] = {};
  either(data);
}
//--- raw_bytes.cpp
#include <torch/torch.h>
void wrap(std::vector<float>& values, std::vector<uint32_t>& pixels, int64_t count) {
  std::cout << torch::from_blob(values.data(), {count * 4}, torch::kByte);
  std::cout << torch::from_blob(pixels.data(), {count, count, 4}, torch::kByte);
  std::cout << torch::from_blob(values.data(), {count}, torch::kByte);  // CHECK: raw_bytes.cpp:[[@LINE]]:{{.*}} error:
}
