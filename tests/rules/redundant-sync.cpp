// RUN: %check{redundant-sync}
//--- main.cpp
#include <chrono>
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

int main() {
  auto net = on_gpu(nn::Linear(256, 256));
  for (int i = 0; i < 9; ++i) {
    net(batch()).sum().backward();
    torch::cuda::synchronize();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}nothing needs it
    if (i % 4 == 0) torch::cuda::synchronize();
  }
  torch::cuda::synchronize();
  for (int i = 0; i < 9; ++i) {
    const auto start = std::chrono::steady_clock::now();
    net(batch()).sum().backward();
    torch::cuda::synchronize();
    std::cout << (std::chrono::steady_clock::now() - start).count();
  }
  for (int i = 0; i < 9; ++i) {
    const auto loss = net(batch()).sum();
    loss.backward();
    const auto host = loss.to(torch::kCPU, /*non_blocking=*/true);
    torch::cuda::synchronize();
  }
  const auto staging = torch::empty({64, 256}).pin_memory();
  for (int i = 0; i < 9; ++i) {
    staging.data_ptr<float>()[0] = 1;
    net(staging.to(torch::kCUDA, /*non_blocking=*/true)).sum().backward();
    torch::cuda::synchronize();
  }
  for (int i = 0; i < 9; ++i) {
    staging.data_ptr<float>()[0] = 1;
    net(staging.to(torch::kCUDA)).sum().backward();
    torch::cuda::synchronize();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}nothing needs it
  }
}
//--- with_events.cpp
#include <cuda_runtime.h>
#include <torch/torch.h>

int main() {
  auto weight = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  cudaEvent_t start, stop;
  for (int step = 0; step < 9; ++step) {
    cudaEventRecord(start);
    weight.backward();
    cudaEventRecord(stop);
    torch::cuda::synchronize();
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, stop);
  }
  for (int epoch = 0; epoch < 9; ++epoch) {
    cudaEventRecord(start);
    for (int step = 0; step < 9; ++step) {
      weight.backward();
      torch::cuda::synchronize();  // CHECK: with_events.cpp:[[@LINE]]:{{.*}} warning: {{.*}}nothing needs it
    }
    cudaEventRecord(stop);
    cudaEventSynchronize(stop);
    float milliseconds = 0;
    cudaEventElapsedTime(&milliseconds, start, stop);
  }
}
//--- shared_memory.cpp
#include <torch/torch.h>
float* managed_memory();
int main() {
  torch::nn::Linear model(8, 8);
  model->to(torch::kCUDA);
  const auto staging = torch::empty({8}).pin_memory();
  float* const values = staging.data_ptr<float>();
  for (int step = 0; step < 9; ++step) {
    values[1] = step;
    model(staging.to(torch::kCUDA, /*non_blocking=*/true)).sum().backward();
    torch::cuda::synchronize();
  }
  float* const managed = managed_memory();
  const auto input = torch::from_blob(managed, {8}, torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    managed[1] = step;
    model(input).sum().backward();
    torch::cuda::synchronize();
  }
  for (int epoch = 0; epoch < 9; ++epoch) {
    const auto snapshot = model->weight.to(torch::kCPU, /*non_blocking=*/true);
    for (int step = 0; step < 9; ++step) {
      model(torch::ones({8}, torch::kCUDA)).sum().backward();
      torch::cuda::synchronize();
    }
    torch::save(snapshot, "weights.pt");
  }
}
