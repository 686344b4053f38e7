// A layer is assigned new weights, and the optimizer goes on updating the old ones.

#include "harm.h"

namespace {

double train(bool mended) {
  const torch::Device device = best_device();
  torch::manual_seed(0);
  torch::nn::Linear layer(16, 1);
  layer->to(device);
  const torch::Tensor initial = torch::zeros({1, 16}, device);
  if (mended) {
    layer->weight.set_data(initial);
  } else {
    layer->weight = initial;
  }
  const Data data = make_data(device);
  torch::optim::SGD optimizer(layer->parameters(), kRate);
  torch::Tensor loss;
  for (int step = 0; step < kSteps; ++step) {
    loss = torch::mse_loss(layer(data.input), data.target);
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
  }
  return loss.item<double>();
}

}  // namespace

int main() { return compare_losses(train(/*mended=*/false), train(/*mended=*/true)); }
