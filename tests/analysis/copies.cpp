// A clone has its own device, an overload its own body, and a constant switch one arm.
// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/torch.h>

#include <map>
#include <memory>

enum class Metric { kNone, kLoss };

float read(float value) { return value; }
float read(const torch::Tensor& value) { return value.item<float>(); }  // CHECK: :[[@LINE]]:{{.*}} warning:

void report(Metric metric, const torch::Tensor& loss) {
  switch (metric) {
    case Metric::kLoss:
      loss.item<float>();
      break;
    case Metric::kNone:
      break;
  }
}

int main() {
  torch::nn::Linear net(4, 4);
  const auto twin = std::dynamic_pointer_cast<torch::nn::LinearImpl>(net->clone());
  net->to(torch::kCUDA);
  std::map<int, torch::Tensor> kept = {{0, torch::zeros({})}};
  for (int step = 0; step < 9; ++step) {
    const auto loss = net(torch::ones({4}, torch::kCUDA)).sum();
    loss.backward();
    read(1.0F);
    read(loss);
    report(Metric::kNone, loss);
    twin->weight.sum().item<float>();
    kept.at(0) = loss.detach();
    kept.at(0).item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning:
  }
}
