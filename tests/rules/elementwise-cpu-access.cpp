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
