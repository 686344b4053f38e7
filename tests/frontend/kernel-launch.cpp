// The host code of a .cu file is read, and a launch is GPU work.
// RUN: %check{unsynced-timer}
//--- main.cu
#include <torch/torch.h>

#include <chrono>

__global__ void fill(float* values) { values[threadIdx.x] = 1; }

double timed(float* values, bool waits) {
  const auto start = std::chrono::steady_clock::now();
  fill<<<1, 32>>>(values);
  if (waits) cudaDeviceSynchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();  // CHECK: :[[@LINE]]:{{.*}} warning: this timer stops
}

int main() { return timed(torch::empty({32}, torch::kCUDA).data_ptr<float>(), false) > 0; }
