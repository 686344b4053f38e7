// RUN: %check{host-read-of-gpu-pointer}
//--- main.cpp
#include <torch/torch.h>
#include <cstring>

struct Colour {
  float red, green, blue;
};
void launch(const float* on_device);
void launch_with(const Colour& on_device);

int main(int argc, char**) {
  const auto scores = torch::rand({16}, torch::kCUDA).relu();
  const float* values = scores.data_ptr<float>();
  float copy[16];
  std::cout << values[3];  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  std::copy(values, values + 16, copy);  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  std::cout << scores.accessor<float, 1>()[0];  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  launch(values);
  launch(&values[4]);
  launch_with(*reinterpret_cast<const Colour*>(values));

  const bool use_gpu = argc > 1;
  auto either = torch::rand({16});
  if (use_gpu) either = either.cuda();
  if (!use_gpu) std::memcpy(copy, either.data_ptr<float>(), sizeof(copy));
  if (use_gpu) either = either.cpu();
  std::cout << either.data_ptr<float>()[1];

  torch::Tensor loaded;
  torch::load(loaded, "scores.pt");
  std::cout << loaded.data_ptr<float>()[1];
}
//--- two_readers.cpp
#include <torch/torch.h>

struct Reader {
  virtual ~Reader() = default;
  virtual float read(const torch::Tensor& values) = 0;
};
struct HostReader : Reader {
  float read(const torch::Tensor& values) override { return values.data_ptr<float>()[1]; }
};
struct AnyReader : Reader {
  float read(const torch::Tensor& values) override { return values[1].item<float>(); }
};

int main(int argc, char**) {
  std::unique_ptr<Reader> reader = std::make_unique<AnyReader>();
  if (argc > 9) reader = std::make_unique<HostReader>();
  std::cout << reader->read(torch::rand({16}, torch::kCUDA));
}
//--- row_of_accessor.cpp
#include <torch/torch.h>
void launch(float* row);
int main() {
  const auto table = torch::ones({4, 6}, torch::kCUDA);
  auto rows = table.accessor<float, 2>();
  launch(rows[1].data());
  return rows[1][2] > 0;  // CHECK: row_of_accessor.cpp:[[@LINE]]:{{.*}} error:
}
