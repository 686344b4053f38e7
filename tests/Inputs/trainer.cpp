#include <torch/torch.h>

int main() {
  torch::nn::Linear model(4, 1);
  model->to(torch::kCUDA);
  torch::optim::SGD optimizer(model->parameters(), 0.1);
  float total = 0;
  for (int step = 0; step < 100; ++step) {
    optimizer.zero_grad();
    auto loss = model->forward(torch::randn({8, 4}, torch::kCUDA)).sum();
    loss.backward();
    optimizer.step();
    total += loss.item<float>();
  }
  return total > 0;
}
