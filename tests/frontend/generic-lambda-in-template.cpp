// A generic lambda's parameter is not the first argument of the template round it.
// RUN: %check{sync-in-step}

//--- main.cpp
#include <torch/torch.h>
template <typename... Parts>
void show(const Parts&... parts) {
  const auto print = [](const auto& part) { std::cout << part; };
  (print(parts), ...);
}
int main() {
  torch::nn::Linear model(64, 64);
  model->to(torch::kCUDA);
  for (int step = 0; step < 100; ++step) {
    const auto loss = model(torch::randn({8, 64}, torch::kCUDA)).mean();
    loss.backward();
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} warning: {{.*}}[sync-in-step]
    show(step, loss.item<float>());
  }
}
