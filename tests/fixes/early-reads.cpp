// RUN: %fix{sync-in-step}

// CHECK-LABEL: void counted_by_its_meter(
// CHECK:      const trainlint::EarlyRead early_loss(loss);
// CHECK-NEXT: loss.backward();
// CHECK:      meter.add(early_loss.get().item<float>());
// CHECK-LABEL: float train_once(
// CHECK:      const trainlint::EarlyRead early_loss(loss);
// CHECK-NEXT: (loss / 2).backward();
// CHECK:      return early_loss.get().item<float>();
// CHECK-LABEL: void left_alone(
// CHECK-NOT:  Early
// CHECK-COUNT-6: not fixed:

//--- main.cpp
#include "training.h"

struct Meter {
  int add(float value) {
    sum += value;
    return ++count;
  }
  double sum = 0;
  int count = 0;
};

void counted_by_its_meter() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  Meter meter;
  Tensor loss;
  while (meter.count < 5) {
    loss = model(features()).square().mean();
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    meter.add(loss.item<float>());
    TORCH_CHECK(meter.sum >= loss.item<float>());
  }
}

float train_once(nn::Linear& model, torch::optim::SGD& optimizer) {
  const Tensor loss = model(features()).square().mean();
  optimizer.zero_grad();
  (loss / 2).backward();
  optimizer.step();
  return loss.item<float>();
}

void in_a_callee() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 5; ++step) TORCH_CHECK(train_once(model, optimizer) > 0);
}

void halve(Tensor& value) { value = value / 2; }

void left_alone() {
  nn::Linear model(32, 1);
  auto optimizer = prepare(model);
  const Tensor learned = (torch::ones({}, best_device()) * 2).requires_grad_();
  optimizer.param_groups()[0].params().push_back(learned);
  Meter meter;
  while (meter.count < 30) {
    const Tensor loss = model(features()).mean() * learned;
    const Tensor bias = model->bias.detach();
    Tensor rebound = loss * 2, written = loss * 3, captured = loss * 4;
    Tensor alias = written.detach();
    const auto reset = [&] { captured = torch::zeros_like(loss); };
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
    const Tensor afterwards = model->weight.sum();
    if (meter.sum > 0) halve(rebound);
    alias.add_(1);
    if (meter.count < 0) reset();
    meter.add(bias.item<float>());
    meter.add(learned.item<float>());
    meter.add(rebound.item<float>());
    meter.add(written.item<float>());
    meter.add(captured.item<float>());
    meter.add(afterwards.item<float>());
  }
}

int main() {
  counted_by_its_meter();
  in_a_callee();
  left_alone();
}
