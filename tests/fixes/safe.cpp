// REQUIRES: autocast-device-api
// RUN: %fix{unsynced-timer,stale-autocast-cache}
// RUN: split-file %s %t/safe && cp %inputs/training.h %t/safe && cd %t/safe && touch .trainlint.yaml
// RUN: %trainlint --fix --fail-on=never . > /dev/null && diff -I trainlint_remedies.h main.cpp ../main.cpp

// CHECK-LABEL: void timers(
// CHECK:      trainlint::synchronize();
// CHECK-NEXT: const auto start = Clock::now();
// CHECK-NEXT: const Tensor loss
// CHECK-NEXT: if (verbose) { trainlint::synchronize(); spent += Clock::now() - start; }

// CHECK-LABEL: void scope_timer(
// CHECK:      const ScopeTimer timer;
// CHECK-NEXT: const trainlint::SynchronizeOnExit timer_wait;

// CHECK-LABEL: void blamed_copy(
// CHECK:      trainlint::synchronize();
// CHECK-NEXT: const auto start
// CHECK-NOT:  trainlint::

// CHECK-LABEL: void stale_cache(
// CHECK:      at::autocast::clear_cache();
// CHECK-NEXT: const Tensor loss
// CHECK: fixed 4 findings

//--- main.cpp
#include <ATen/autocast_mode.h>

#include "training.h"

using Clock = std::chrono::steady_clock;

void timers(bool verbose) {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  Clock::duration spent{};
  for (int step = 0; step < 3; ++step) {
    const auto start = Clock::now();
    const Tensor loss = model(features()).mean();
    if (verbose) spent += Clock::now() - start;
    update(optimizer, loss);
  }
}

struct ScopeTimer {
  Clock::time_point start = Clock::now();
  ~ScopeTimer() { std::cout << (Clock::now() - start).count(); }
};

void scope_timer() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    const ScopeTimer timer;
    update(optimizer, model(features()).mean());
  }
}

void blamed_copy() {
  nn::Linear model(32, 32);
  prepare(model);
  const Tensor output = model(features());
  const auto start = Clock::now();
  const Tensor copy = output.cpu();
  std::cout << (Clock::now() - start).count();
}

void stale_cache() {
  nn::Conv2d model(3, 64, 3);
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    at::autocast::set_autocast_enabled(at::kCUDA, true);
    const Tensor loss = model(images()).mean();
    at::autocast::set_autocast_enabled(at::kCUDA, false);
    update(optimizer, loss);
  }
}

int main(int argc, char**) { timers(argc > 0), scope_timer(), blamed_copy(), stale_cache(); }
