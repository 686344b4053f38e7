// RUN: %check{data-ptr-not-contiguous}
//--- main.cpp
#include <torch/torch.h>
#include <cstring>

void write_out(const float* flat);
void sum_up(const float* flat) { std::cout << flat[1] + flat[2]; }

void with_strides(const torch::Tensor& matrix) {
  std::cout << matrix.data_ptr<float>()[matrix.stride(0)];
}

int main(int argc, char**) {
  const auto image = torch::rand({3, 4, 5});
  float flat[60];
  const auto pixels = image.permute({1, 2, 0}).mul(255).to(torch::kFloat);
  std::memcpy(flat, pixels.data_ptr<float>(), sizeof(flat));  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}permuted
  write_out(pixels.data_ptr<float>());  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  const auto column = image[0].select(1, 2);
  sum_up(column.data_ptr<float>());  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}slice

  std::cout << *pixels.data_ptr<float>() << pixels.accessor<float, 3>()[1][1][1];
  const auto packed = pixels.contiguous();
  const auto undone = pixels.permute({2, 0, 1});
  const auto grey = torch::rand({1, 4, 5}).permute({1, 2, 0});
  const auto perhaps_grey = torch::rand({argc, 4, 5}).permute({1, 2, 0});
  for (const auto& fine : {packed, undone, image[1]}) write_out(fine.data_ptr<float>());
  write_out(grey.data_ptr<float>());
  write_out(perhaps_grey.data_ptr<float>());
  with_strides(image[0].t());
}
//--- order_is_no_matter.cpp
#include <torch/torch.h>
int main() {
  const auto columns = torch::ones({4, 6}).t();
  std::memset(columns.data_ptr(), 0, columns.nbytes());
}
