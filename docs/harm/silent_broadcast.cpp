// Flat targets meet a column of predictions, so the model learns their mean.

#include "harm.h"

namespace {

double train(bool mended) {
  const torch::Device device = best_device();
  torch::nn::Sequential model = make_model(device);
  const Data data = make_data(device);
  torch::optim::SGD optimizer(model->parameters(), kRate);
  const torch::Tensor flat = data.target.squeeze(1);
  for (int step = 0; step < kSteps; ++step) {
    const torch::Tensor guess = model->forward(data.input);
    const torch::Tensor loss =
        mended ? (guess.squeeze(1) - flat).square().mean() : (guess - flat).square().mean();
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
  }
  return torch::mse_loss(model->forward(data.input), data.target).item<double>();
}

}  // namespace

int main() { return compare_losses(train(/*mended=*/false), train(/*mended=*/true)); }
