// Programs stay apart, and duplicate definitions resolve by the nearest folder or not at all.
// RUN: %check{sync-in-step}
// RUN: FileCheck %s --check-prefix=SUMMARY < %t.err
// SUMMARY: 3 training loops
//--- cpu/device.cpp
#include <torch/torch.h>
torch::Device device() { return torch::kCPU; }
void show(const torch::Tensor& loss) { loss.item<float>(); }
//--- cpu/main.cpp
#include "../loop.h"
int main() { fit(); }
//--- gpu/device.cpp
#include <torch/torch.h>
torch::Device device() { return torch::kCUDA; }
void show(const torch::Tensor& loss) { loss.item<float>(); }  // CHECK: gpu/device.cpp:[[@LINE]]:{{.*}} warning:
//--- gpu/main.cpp
#include "../loop.h"
int main() { fit(); }
//--- library/step.h
#pragma once
#include <torch/torch.h>

// Never instantiated, and never called: its loop is the application's.
template <typename Model>
float train_step(Model& model, const torch::Tensor& x, torch::Device device, int step) {
  auto loss = model->forward(x.to(device)).sum();
  loss.backward();
  if (step == 0) loss.cpu();
  return loss.template item<float>();  // CHECK: library/step.h:[[@LINE]]:{{.*}} warning:
}
//--- loop.h
#pragma once
#include <torch/torch.h>

torch::Device device();
void show(const torch::Tensor& loss);

inline void fit() {
  auto weight = torch::ones({}, torch::device(device()).requires_grad(true));
  for (int step = 0; step < 100; ++step) {
    weight.backward();
    show(weight);
  }
}
//--- tie/main.cpp
#include <torch/torch.h>
void report(const torch::Tensor& loss);
int main() {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 100; ++step) {
    weight.backward();
    report(weight);
  }
}
//--- tie/one/report.cpp
#include <torch/torch.h>
void report(const torch::Tensor& loss) { loss.item<float>(); }
//--- tie/two/report.cpp
#include <torch/torch.h>
void report(const torch::Tensor&) {}
