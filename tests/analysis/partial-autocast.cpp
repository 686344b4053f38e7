// A guard that does not cover the model is no autocast.
// RUN: %check{missing-autocast}
//--- main.cpp
#include <torch/torch.h>
#include <ATen/autocast_mode.h>

struct Amp {
  Amp() { at::autocast::set_enabled(true); }
  ~Amp() { at::autocast::set_enabled(false); }
};

int main() {
  torch::nn::Linear net(256, 256);
  net->to(torch::kCUDA);
  const auto x = torch::ones({8, 256}, torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    const auto y = net(x);  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning:
    const Amp round_the_loss;
    torch::mse_loss(y, x).backward();
  }
  for (int step = 0; step < 9; ++step) {
    Amp();
    net(x).sum().backward();  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning:
  }
  for (int step = 0; step < 9; ++step) {
    const Amp amp;
    net(x).sum().backward();
  }
}
