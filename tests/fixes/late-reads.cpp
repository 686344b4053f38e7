// RUN: %fix{sync-in-step}

// CHECK-LABEL: void pushed(
// CHECK:      trainlint::LateReads reads;
// CHECK-NEXT: for (int step
// CHECK:      reads.later([&, loss = reads.fetch(loss), step, value = reads.fetch(loss * 2)] {
// CHECK-NEXT:   losses.push_back(loss.item<float>());
// CHECK-NEXT:   log << step << ' ' << (value).cpu().item<float>() << '\n';
// CHECK-NEXT: });
// CHECK:      if (step % 2 == 1) {
// CHECK-NEXT: reads.finish();
// CHECK-NEXT: TORCH_CHECK(losses.size()
// CHECK:      reads.finish();

// CHECK-LABEL: void run()
// CHECK:      reads.later([&, loss = reads.fetch(loss), count = input.size(0)] {
// CHECK-NEXT:   total += loss.item<double>() * count;
// CHECK-NEXT:   meter.add(loss);

// CHECK-LABEL: void logged_rarely(
// CHECK-NOT:  LateReads
// CHECK:      const auto value_tensor = loss.detach().clone();
// CHECK:      if (step % 2 == 0)
// CHECK:      const float value = value_tensor.item<float>();

// CHECK-LABEL: void read_early(
// CHECK:      const auto value_tensor = reads.fetch(loss);
// CHECK-NEXT: update(
// CHECK-NEXT: reads.later([&, value_tensor] {
// CHECK-NEXT:   const double value = value_tensor.item<double>();
// CHECK-NEXT:   smooth = 0.9 * smooth + 0.1 * value;
// CHECK-NEXT:   if (value < best) best = value;

// CHECK-LABEL: void left_alone(
// CHECK-NOT:  reads
// CHECK-COUNT-2: not fixed: code that cannot be put off shares a variable
// CHECK: not fixed: the statement does more than hand the value to host code
// CHECK: not fixed: a timer relies on the wait
// CHECK: not fixed: the statement needs 'row', which ends with the pass

//--- main.cpp
#include <chrono>
#include <sstream>

#include "training.h"

void pushed() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  std::vector<float> losses;
  std::ostringstream log;
  for (int step = 0; step < 5; ++step) {
    const Tensor loss = model(features()).mean();
    update(optimizer, loss);
    losses.push_back(loss.item<float>());
    log << step << ' ' << (loss * 2).cpu().item<float>() << '\n';
    if (step % 2 == 1) {
      TORCH_CHECK(losses.size() == step + 1U && losses.back() == loss.item<float>());
    }
  }
  TORCH_CHECK(losses.size() == 5 && log.str().find("\n4 ") != std::string::npos);
}

struct Meter {
  void add(const Tensor& value) { sum += value.item<double>(); }
  double sum = 0;
};

struct Trainer {
  void run() {
    nn::Linear model(32, 32);
    auto optimizer = prepare(model);
    for (int step = 0; step < 5; ++step) {
      const Tensor input = features(), loss = model(input).square().mean();
      update(optimizer, loss);
      total += loss.item<double>() * input.size(0);
      meter.add(loss);
    }
    TORCH_CHECK(total > 0 && total == meter.sum * 4);
  }
  double total = 0;
  Meter meter;
};

void logged_rarely() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 5; ++step) {
    Tensor loss = model(features()).square().mean();
    const float value = loss.item<float>();
    loss /= 2;
    update(optimizer, loss);
    if (step % 2 == 0) {
      TORCH_CHECK(value == 2 * loss.item<float>());
    }
    if (step % 4 == 0) std::cout << value << '\n';
  }
}

void read_early() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  double smooth = 0, best = 1e9;
  for (int step = 0; step < 5; ++step) {
    const Tensor loss = model(features()).square().mean();
    const double value = loss.item<double>();
    update(optimizer, loss);
    smooth = 0.9 * smooth + 0.1 * value;
    if (value < best) best = value;
  }
  TORCH_CHECK(smooth > 0 && best < 1e9);
}

struct Guard {
  void check(double value) {
    if (value > 1e9) throw std::runtime_error("diverged");
  }
};

void left_alone() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  double last = 1;
  for (int step = 0; step < 5; ++step) {
    const Tensor loss = model(features()).square().mean() * last;
    update(optimizer, loss);
    last = loss.item<double>();
  }
  for (int step = 0; step < 5 && last > 0; ++step) {
    const Tensor loss = model(features()).square().mean();
    update(optimizer, loss);
    last = loss.item<double>();
  }
  Guard guard;
  for (int step = 0; step < 5; ++step) {
    const Tensor loss = model(features()).square().mean();
    guard.check(loss.item<double>());
    update(optimizer, loss);
  }
  for (int step = 0; step < 5; ++step) {
    const auto start = std::chrono::steady_clock::now();
    const Tensor loss = model(features()).square().mean();
    update(optimizer, loss);
    last = loss.item<double>();
    std::cout << (std::chrono::steady_clock::now() - start).count() << '\n';
  }
  std::vector<std::vector<double>> table(5);
  for (int step = 0; step < 5; ++step) {
    std::vector<double>& row = table[step];
    const Tensor loss = model(features()).square().mean();
    update(optimizer, loss);
    row.push_back(loss.item<double>());
  }
}

int main() {
  pushed();
  Trainer().run();
  logged_rarely();
  read_early();
  left_alone();
}
