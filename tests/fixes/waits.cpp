// RUN: %fix{sync-in-step}

// CHECK-LABEL: void sums(
// CHECK:      trainlint::RunningSum total_on_device;
// CHECK-NEXT: trainlint::RunningSum hits_on_device;
// CHECK-NEXT: for (int step
// CHECK:      trainlint::clip_grad_norm_(model->parameters(), 1.0);
// CHECK:      total_on_device.add(loss, output.size(0));
// CHECK-NEXT: hits_on_device.add((output > 0).sum());
// CHECK:      if (step % 2 == 1) {
// CHECK-NEXT: total_on_device.flush_into(total);
// CHECK-NEXT: logged += total;
// CHECK-NEXT: total = 0;
// CHECK:      total_on_device.flush_into(total);
// CHECK-NEXT: hits_on_device.flush_into(hits);
// CHECK-NEXT: TORCH_CHECK(

// CHECK-LABEL: void without_braces(
// CHECK:      for (int epoch
// CHECK-NEXT: {
// CHECK-NEXT: trainlint::RunningSum total_on_device;
// CHECK:      total_on_device.add(loss, 1.0 / (step + 1));

// CHECK-LABEL: void pins_a_new_batch(
// CHECK:      total_on_device.add(loss);

// CHECK-LABEL: void not_summed(
// CHECK-NOT:  RunningSum
// CHECK:      reads.later([&, loss = reads.fetch(loss)] {
// CHECK-NEXT: rounded += loss.item<double>();
// CHECK-NOT:  RunningSum
// CHECK: sync-in-step was not fixed: the norm that it returns is used
// CHECK-COUNT-2: sync-in-step was not fixed: code that cannot be put off shares a variable
// CHECK-COUNT-2: sync-in-step was not fixed: a pragma applies
// CHECK: fixed 7 findings

//--- main.cpp
#include "training.h"

void sums() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  double total = 0, logged = 0;
  int hits = 0;
  Tensor expected = torch::zeros({2}, best_device());
  for (int step = 0; step < 5; ++step) {
    const Tensor output = model(features()), loss = output.square().mean();
    optimizer.zero_grad();
    loss.backward();
    nn::utils::clip_grad_norm_(model->parameters(), 1.0);
    optimizer.step();
    total += loss.item<double>() * output.size(0);
    hits += (output > 0).sum().item<int>();
    expected += torch::stack({loss.detach() * 4, (output > 0).sum()});
    if (step % 2 == 1) {
      logged += total;
      total = 0;
    }
  }
  TORCH_CHECK(logged > 0 && std::abs(logged + total - expected[0].item<double>()) < 1e-4);
  TORCH_CHECK(hits == expected[1].item<int>());
}

void without_braces() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  float total = 0;
  for (int epoch = 0; epoch < 2; ++epoch)
    for (int step = 0; step < 3; ++step) {
      const Tensor loss = model(features()).square().mean();
      update(optimizer, loss);
      total += loss.item<float>() / (step + 1);
    }
  TORCH_CHECK(total > 0);
}

void pins_a_new_batch() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  double total = 0;
  for (int step = 0; step < 3; ++step) {
    const Tensor batch = torch::empty({4, 32}, torch::TensorOptions().pinned_memory(torch::cuda::is_available()));
    float* const values = batch.data_ptr<float>();
    for (int index = 0; index < 128; ++index) values[index] = step;
    const Tensor loss = model(batch.to(best_device(), /*non_blocking=*/true)).mean();
    update(optimizer, loss);
    total += loss.item<double>();
  }
  std::cout << total;
}

void not_summed(double& outside) {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  double shown = 0, captured = 0;
  int rounded = 0;
  const auto show = [&] { std::cout << captured; };
  for (int step = 0; step < 3; ++step) {
    const Tensor loss = model(features()).square().mean();
    update(optimizer, loss);
    std::cout << nn::utils::clip_grad_norm_(model->parameters(), 1.0) << shown;
    shown += loss.item<double>();
    rounded += loss.item<double>();
    captured += loss.item<double>();
    outside += loss.item<double>();
    show();
  }
  std::cout << rounded;
}

void with_a_pragma() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  double total = 0, watched = 0;
  const auto watcher = std::cref(watched);
  # pragma omp parallel for \
    num_threads(1)

  for (int step = 0; step < 3; ++step) {
    const Tensor loss = model(features()).square().mean();
    update(optimizer, loss);
    watched += loss.item<double>();
    total += loss.item<double>();
    std::cout << watcher.get();
  }
  std::cout << total;
}

int main() {
  double total = 0;
  sums(), without_braces(), pins_a_new_batch(), not_summed(total), with_a_pragma();
}
