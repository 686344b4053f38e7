// Loading into a variable does not make it a tensor.
// RUN: %check_broken{discarded-tensor-result}
//--- main.cpp
#include <absent/network.h>
#include <torch/torch.h>

int main() {
  absent::Network network;
  torch::load(network, "network.pt");
  network->to(torch::kCUDA);

  torch::Tensor mean;
  torch::load(mean, "mean.pt");
  mean.to(torch::kCUDA);  // CHECK: :[[@LINE]]:{{.*}} error:
}
