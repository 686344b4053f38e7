// The configuration can name a step, and a function that waits.
// RUN: %check{sync-in-step}
//--- .trainlint.yaml
version: 1
step-functions: [app::update]
waiting-functions: [app::flush]
//--- main.cpp
#include <torch/torch.h>

namespace app {

void flush();

void update(torch::Device device) {
  torch::ones({}, device).item<float>();  // CHECK: :[[@LINE]]:{{.*}} warning: 'item'
  flush();                                // CHECK: :[[@LINE]]:{{.*}} warning: 'flush'
}

}  // namespace app

int main() {
  for (int step = 0; step < 9; ++step) app::update(torch::kCUDA);
  app::flush();
}
