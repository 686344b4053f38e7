// Fixes are withheld where the program relies on a wait, or on two names for one memory.
// RUN: %fix{sync-in-step,conv-not-channels-last,dangling-from-blob}

// CHECK-NOT: trainlint::
// CHECK-DAG: sync-in-step was not fixed: the host fills a buffer that an upload may still be reading
// CHECK-DAG: sync-in-step was not fixed: a copy that does not block may rely on the wait
// CHECK-DAG: conv-not-channels-last was not fixed: the model changes its input in place
// CHECK-DAG: dangling-from-blob was not fixed: a copy would be no leaf

//--- main.cpp
#include "training.h"

void refills_its_staging_buffer() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  const Tensor staging = torch::zeros({4, 32}, torch::TensorOptions().pinned_memory(torch::cuda::is_available()));
  float* const values = staging.data_ptr<float>();
  double total = 0;
  for (int step = 0; step < 3; ++step) {
    values[1] = step;
    const Tensor loss = model(staging.to(best_device(), /*non_blocking=*/true)).mean();
    update(optimizer, loss);
    total += loss.item<double>();
  }
  std::cout << total;
}

void reads_a_copy_after_the_wait() {
  nn::Linear model(32, 32);
  auto optimizer = prepare(model);
  double total = 0;
  for (int step = 0; step < 3; ++step) {
    const Tensor output = model(features()), loss = output.mean();
    const Tensor copy = output.detach().to(torch::kCPU, /*non_blocking=*/true);
    update(optimizer, loss);
    total += loss.item<double>();
    std::cout << copy.sum();
  }
  std::cout << total;
}

struct Normalizing : nn::Module {
  Tensor forward(Tensor x) { return conv(x.sub_(0.5)); }
  nn::Conv2d conv = register_module("conv", nn::Conv2d(3, 64, 3));
};

void relies_on_the_normalized_input() {
  auto model = std::make_shared<Normalizing>();
  auto optimizer = prepare(model);
  for (int step = 0; step < 3; ++step) {
    const Tensor input = images();
    const Tensor output = model->forward(input);
    update(optimizer, output.mean() * input.mean());
  }
}

Tensor initial_weights() {
  std::vector<float> values(4);
  return torch::from_blob(values.data(), {4}, torch::requires_grad());
}

int main() {
  refills_its_staging_buffer();
  reads_a_copy_after_the_wait();
  relies_on_the_normalized_input();
}
