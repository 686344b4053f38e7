// RUN: %check{elementwise-cpu-access}
//--- main.cpp
#include <torch/torch.h>
void fill_in(torch::Tensor grid, torch::Tensor other) {
  double total = 0;
  auto cells = grid.accessor<float, 2>();
  for (int row = 0; row < grid.size(0); ++row) {
    total += grid[row][0].item<float>();
    for (int column = 0; column < grid.size(1); ++column) {
      total += grid[row][column].item<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} advice:
      grid.index_put_({row, column}, total);  // CHECK: main.cpp:[[@LINE]]:{{.*}} advice:
      grid[row][column] = other[column][row];  // CHECK: main.cpp:[[@LINE]]:{{.*}} advice:
      cells[row][column] = 1;
    }
  }
}

int main(int argc, char**) {
  fill_in(torch::zeros({argc, argc}), torch::zeros({argc, argc}));
  fill_in(torch::zeros({4, 4}), torch::zeros({4, 4}));
  auto small = torch::zeros({3, 3});
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) small[row][column] = 1;
  }
}
//--- pipeline.cpp
#include <torch/torch.h>
struct Stripes : torch::data::Dataset<Stripes> {
  torch::data::Example<> get(size_t index) override {
    auto image = torch::zeros({64, 64});
    for (int row = 0; row < 64; ++row) {
      for (int column = 0; column < 64; ++column)
        image[row][column] = row % 2;  // CHECK: pipeline.cpp:[[@LINE]]:{{.*}} advice:
    }
    return {image, torch::tensor(1)};
  }
  torch::optional<size_t> size() const override { return 9; }
};

struct Mirror : torch::data::transforms::TensorTransform<> {
  torch::Tensor operator()(torch::Tensor image) override {
    auto mirrored = torch::empty_like(image);
    for (int row = 0; row < image.size(0); ++row) {
      for (int column = 0; column < image.size(1); ++column)
        mirrored.index_put_({row, column}, image[row][-column]);  // CHECK: pipeline.cpp:[[@LINE]]:{{.*}} advice:
    }
    return mirrored;
  }
};

float of_any_device(const torch::Tensor& grid) {
  const torch::NoGradGuard no_grad;
  float total = 0;
  for (int row = 0; row < grid.size(0); ++row) {
    for (int column = 0; column < grid.size(1); ++column) total += grid[row][column].item<float>();
  }
  return total;
}

int main() {
  const auto loader = torch::data::make_data_loader(Stripes().map(Mirror()), 4);
  for (const auto& batch : *loader) std::cout << batch.size();
}
