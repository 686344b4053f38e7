#include <torch/torch.h>

#include "meter.h"

int main() {
  torch::nn::Linear model(8, 1);
  model->to(torch::kCUDA);
  torch::optim::SGD optimizer(model->parameters(), 0.1);
  Meter meter;
  for (int step = 0; step < 1000; ++step) {
    auto loss = model->forward(torch::randn({4, 8}, torch::kCUDA)).sum();
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    meter.add(loss);
    meter.peak(loss);
#ifdef LOG_EVERY_STEP
    loss.cpu();
#endif
    // more
  }
}
