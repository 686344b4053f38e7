// RUN: %fix{hand-written-attention,per-parameter-loop,loop-invariant-tensor,redundant-sync}

// CHECK-LABEL: Tensor causal(
// CHECK-NEXT: const Tensor values = mix(x);
// CHECK-NEXT: return torch::scaled_dot_product_attention(x, x, values, torch::atleast_2d(future.logical_not()), drop->is_training() ? drop->options.p() : 0.0, /*is_causal=*/false, /*scale=*/1.0 / std::sqrt(8.0));
// CHECK-LABEL: Tensor optional(
// CHECK-NEXT: return torch::scaled_dot_product_attention(x, keys.transpose(-2, -1), x, (bias.defined()) ? c10::make_optional(
// CHECK-LABEL: Tensor padded(
// CHECK-NOT:  scaled_dot_product
// CHECK-LABEL: void updates(
// CHECK:      std::vector<torch::Tensor> targets, sources;
// CHECK-NEXT: for (size_t i = 0; i < live.size(); ++i) {
// CHECK-NEXT: targets.push_back(average[i]); sources.push_back(live[i]);
// CHECK-NEXT: }
// CHECK-NEXT: trainlint::update_moving_average(targets, sources, decay);
// CHECK:      trainlint::soft_update(targets_{{[0-9]+}}, sources_{{[0-9]+}}, 0.25);
// CHECK:      at::_foreach_clamp_min_(
// CHECK-LABEL: void constants(
// CHECK:      const auto angles = torch::arange(32, best);
// CHECK-NEXT: const auto positions = (angles * 0.1).sin();
// CHECK-NEXT: const torch::Tensor constant_[[LINE:[0-9]+]] = mean.to(best);
// CHECK-NEXT: for (int step
// CHECK-NEXT: Tensor x = features() - constant_[[LINE]];
// CHECK-NOT:  synchronize
// CHECK-LABEL: void timed(
// CHECK:      synchronize
// CHECK: hand-written-attention was not fixed: a row that is masked whole
// CHECK: hand-written-attention was not fixed: the attention is not one straight run
// CHECK: per-parameter-loop was not fixed: the two factors are not known to add up to 1
// CHECK: per-parameter-loop was not fixed: a number may differ
// CHECK: redundant-sync was not fixed: a timer relies on the wait

//--- main.cpp
#include <chrono>

#include "training.h"

struct Attending : nn::Module {
  nn::Linear mix = register_module("mix", nn::Linear(8, 8));
  nn::Dropout drop = register_module("drop", nn::Dropout(0.0 + std::time(nullptr) * 0));

  Tensor causal(const Tensor& x, const Tensor& future) {
    auto scores = torch::matmul(x, x.transpose(-2, -1));
    scores /= std::sqrt(8.0);
    scores.masked_fill_(future, -1e9);
    const Tensor values = mix(x);
    const auto weights = drop(scores.softmax(-1));
    return weights.matmul(values);
  }
  Tensor optional(const Tensor& x, const Tensor& keys, const Tensor& bias) {
    auto scores = 0.25 * torch::bmm(x, keys);
    if (bias.defined()) scores = scores + bias;
    return torch::bmm(torch::softmax(scores, 2), x);
  }
  Tensor padded(const Tensor& x, const Tensor& padding) {
    return (x.bmm(x.transpose(1, 2)) / 2).masked_fill(padding, -1e9).softmax(-1).bmm(x);
  }
  Tensor changed(Tensor x) {
    const auto scores = x.bmm(x.transpose(1, 2)) / 2;
    x = x * 2;
    return scores.softmax(-1).bmm(x);
  }
};

void attention() {
  const auto model = std::make_shared<Attending>();
  model->to(best_device());
  const Tensor future = torch::ones({4, 4}, best_device()).triu(1).to(torch::kBool);
  for (int step = 0; step < 2; ++step) {
    const Tensor x = torch::randn({2, 4, 8}, best_device()), keys = torch::randn({2, 8, 4}, best_device());
    const Tensor bias = torch::randn({4}, best_device());
    const Tensor causal = model->causal(x, future);
    TORCH_CHECK(causal.select(1, 0).allclose(model->mix(x).select(1, 0), 1e-2, 1e-2));
    const Tensor expected = (x.bmm(keys) / 4 + bias).log_softmax(-1).exp().bmm(x);
    TORCH_CHECK(model->optional(x, keys, bias).allclose(expected, 1e-2, 1e-2));
    (causal + model->padded(x, bias > 0) + model->changed(x)).mean().backward();
  }
}

void updates(double decay) {
  nn::Linear model(32, 32), slow(32, 32), slower(32, 32);
  auto optimizer = prepare(model);
  slow->to(best_device());
  slower->to(best_device());
  const auto live = model->parameters(), average = slow->parameters(), target = slower->parameters();
  for (int step = 0; step < 5; ++step) {
    update(optimizer, model(features()).mean());
    const torch::NoGradGuard no_grad;
    const Tensor expected = decay * slow->bias + (1 - decay) * model->bias;
    for (size_t i = 0; i < live.size(); ++i) {
      average[i].mul_(decay);
      average[i].add_(live[i], 1 - decay);
    }
    TORCH_CHECK(slow->bias.allclose(expected, 1e-4, 1e-6));
    for (size_t i = 0; i < live.size(); ++i) target[i].data().lerp_(live[i].data(), 0.25);
    for (const Tensor& parameter : live) parameter.clamp_(-0.1, 0.1);
    TORCH_CHECK(model->weight.abs().max().item<double>() < 0.11);
    for (size_t i = 0; i < live.size(); ++i) target[i].copy_(0.5 * target[i] + 0.4 * live[i]);
    for (size_t i = 0; i < live.size(); ++i) target[i].lerp_(live[i], 0.1 * i);
  }
}

void constants() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  const torch::Device best = best_device();
  const Tensor mean = torch::rand({32});
  for (int step = 0; step < 5; ++step) {
    const auto angles = torch::arange(32, best);
    const auto positions = (angles * 0.1).sin();
    Tensor x = features() - mean.to(best);
    x += positions;
    update(optimizer, model(x).mean());
    if (best.is_cuda()) torch::cuda::synchronize();
  }
}

void timed() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < 5; ++step) {
    update(optimizer, model(features()).mean());
    if (best_device().is_cuda()) torch::cuda::synchronize();
  }
  std::cout << (std::chrono::steady_clock::now() - start).count() << '\n';
}

int main() {
  attention();
  updates(0.9);
  timed();
  constants();
}
