// A warm-up raises the rate of a copy, so the optimizer keeps its rate of 0.

#include <algorithm>

#include "harm.h"

namespace {

double train(bool mended) {
  const torch::Device device = best_device();
  torch::nn::Sequential model = make_model(device);
  const Data data = make_data(device);
  torch::optim::SGD optimizer(model->parameters(), 0.0);
  for (int step = 0; step < kSteps; ++step) {
    const double rate = kRate * std::min(1.0, step / 10.0);
    if (mended) {
      for (auto& group : optimizer.param_groups()) group.options().set_lr(rate);
    } else {
      for (auto group : optimizer.param_groups()) group.options().set_lr(rate);
    }
    const torch::Tensor loss = torch::mse_loss(model->forward(data.input), data.target);
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
  }
  return torch::mse_loss(model->forward(data.input), data.target).item<double>();
}

}  // namespace

int main() { return compare_losses(train(/*mended=*/false), train(/*mended=*/true)); }
