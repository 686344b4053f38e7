#include <torch/torch.h>

#include "app/metrics.h"

int main() {
  auto weight = torch::randn({4}, torch::device(torch::kCUDA).requires_grad(true));
  Metrics metrics;
  for (int step = 0; step < 100; ++step) {
    auto loss = (weight * weight).sum();
    loss.backward();
    metrics.add(loss);
  }
}
