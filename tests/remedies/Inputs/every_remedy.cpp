#include "trainlint_remedies.h"

int main() {
  const torch::Device device(torch::kCPU);
  torch::nn::Linear model(4, 4);
  torch::nn::Linear average(4, 4);
  trainlint::to_channels_last(model);
  trainlint::FusedSGD sgd(model->parameters(), 0.1);
  trainlint::FusedAdam adam(model->parameters());
  trainlint::FusedAdamW adamw(model->parameters());
  trainlint::FusedRMSprop rmsprop(model->parameters());
  trainlint::GradScaler scaler;
  trainlint::RunningMean mean;
  double total = 0;
  trainlint::LateReads reads;
  const trainlint::Timer timer;
  const auto both = trainlint::graphed(
      [&](const torch::Tensor& x) { return std::make_tuple(model(x), average(x)); }, model,
      average);
  std::vector<torch::Tensor> batches{torch::ones({2, 4})};
  for (const torch::Tensor& batch : trainlint::prefetch(batches, device)) {
    const auto outputs = trainlint::autocast([&] { return both(batch); });
    const torch::Tensor loss = trainlint::graphed(model)(std::get<0>(outputs)).mean();
    const trainlint::EarlyRead early_loss(loss);
    scaler.scale(loss).backward();
    scaler.unscale_(adam);
    trainlint::clip_grad_norm_(model->parameters(), 1.0);
    scaler.step(adam);
    scaler.update();
    trainlint::soft_update(average, model, 0.1);
    mean.add(loss);
    total += early_loss.get().item<double>();
    reads.later([&, loss = reads.fetch(loss)] { total -= loss.item<double>(); });
  }
}
