// The loss's main term is rebuilt from item(), so only the weight decay trains.

#include "harm.h"

namespace {

double train(bool mended) {
  const torch::Device device = best_device();
  torch::nn::Sequential model = make_model(device);
  const Data data = make_data(device);
  torch::optim::SGD optimizer(model->parameters(), kRate);
  for (int step = 0; step < kSteps; ++step) {
    const torch::Tensor error = torch::mse_loss(model->forward(data.input), data.target);
    const torch::Tensor term = mended ? error : torch::tensor(error.item<float>(), device);
    const torch::Tensor loss = term + 1e-5 * model->parameters().front().square().sum();
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
  }
  return torch::mse_loss(model->forward(data.input), data.target).item<double>();
}

}  // namespace

int main() { return compare_losses(train(/*mended=*/false), train(/*mended=*/true)); }
