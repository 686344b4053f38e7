// A trainer with one safe fix, which needs the remedies header.
#include <torch/torch.h>

#include <chrono>

int main() {
  torch::nn::Linear model(32, 32);
  model->to(torch::kCUDA);
  const auto x = torch::randn({4, 32}, torch::kCUDA);
  for (int step = 0; step < 3; ++step) {
    const auto start = std::chrono::steady_clock::now();
    model(x).mean().backward();
    std::cout << (std::chrono::steady_clock::now() - start).count();
  }
}
