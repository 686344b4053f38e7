// A model that is exactly right is scored with its dropout on.

#include "harm.h"

namespace {

double score(bool mended) {
  const torch::Device device = best_device();
  torch::manual_seed(0);
  torch::nn::Linear layer(torch::nn::LinearOptions(16, 1).bias(false));
  torch::nn::Sequential model(torch::nn::Dropout(0.5), layer);
  model->to(device);
  const Data data = make_data(device);
  const torch::NoGradGuard no_grad;
  layer->weight.fill_(0.25);
  if (mended) model->eval();
  return torch::mse_loss(model->forward(data.input), data.target).item<double>();
}

}  // namespace

int main() { return compare_losses(score(/*mended=*/false), score(/*mended=*/true)); }
