// Shapes, memory and the flow of gradients.
// RUN: %why

//--- main.cpp
#include <torch/torch.h>
int main(int argc, char**) {
  std::vector<float> pixels(argc * 48);
  auto images = torch::from_blob(pixels.data(), {argc, 3, 4, 4});
  torch::nn::Conv2d conv(torch::nn::Conv2dOptions(3, 8, 3).padding(1).stride(2));
  auto maps = conv(images);
  auto rows = maps.view({maps.size(0), -1});
  rows.relu();    // WHY: input shape: [N, 32], set by 'view' (main.cpp:[[@LINE-1]])
  images.relu();  // WHY: input memory: borrowed by 'from_blob' (main.cpp:[[@LINE-5]])
  rows.t().relu();      // WHY: input strides: permuted
  (rows + 1).relu();    // WHY: input memory: its own, until the statement ends
  auto loss = rows.sum();  // WHY: gradient: a backward pass flows through it
  torch::tensor(loss.item<float>());  // WHY: gradient: none flows back, since its number came through 'item'
  loss.backward();
}
