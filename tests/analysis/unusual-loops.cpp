// Training loops that are not written as a for loop round backward().
// RUN: %check{sync-in-step}
//--- a_grad.cpp
#include <torch/torch.h>
torch::nn::Linear net(256, 256);
torch::Tensor loss_of_batch() { return net(torch::ones({8, 256}, torch::kCUDA)).sum(); }

int main() {
  net->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    const auto loss = loss_of_batch();
    const auto slopes = torch::autograd::grad({loss}, {net->weight});
    const torch::NoGradGuard no_grad;
    net->weight.sub_(slopes[0]);
    std::cout << loss.item<float>();  // CHECK: a_grad.cpp:[[@LINE]]:{{.*}} warning:
  }
  for (int i = 0; i < 9; ++i) torch::autograd::grad({loss_of_batch()}, {net->weight})[0].sum().item<float>();
}
//--- b_ranges.cpp
#include <torch/torch.h>
#include <algorithm>
#include <ranges>

torch::nn::Linear net(256, 256);
torch::Tensor loss_of_batch() { return net(torch::ones({8, 256}, torch::kCUDA)).sum(); }

int main() {
  net->to(torch::kCUDA);
  std::ranges::for_each(std::views::iota(0, 9), [](int) {
    loss_of_batch().backward();
    std::cout << net->bias.sum().item<float>();  // CHECK: b_ranges.cpp:[[@LINE]]:{{.*}} warning:
  });
}
//--- c_recursion.cpp
#include <torch/torch.h>
torch::nn::Linear net(256, 256);
torch::Tensor loss_of_batch() { return net(torch::ones({8, 256}, torch::kCUDA)).sum(); }

void train(int step) {
  loss_of_batch().backward();
  std::cout << net->bias.sum().item<float>();  // CHECK: c_recursion.cpp:[[@LINE]]:{{.*}} warning:
  if (step % 100 == 0) std::cout << net->bias.max().item<float>();
  if (step < 900) train(step + 1);
}
int main() {
  net->to(torch::kCUDA);
  train(0);
  const std::function<void(int)> again = [&](int step) {
    loss_of_batch().backward();
    std::cout << net->bias.min().item<float>();  // CHECK: c_recursion.cpp:[[@LINE]]:{{.*}} warning:
    if (step < 900) again(step + 1);
  };
  again(0);
}
//--- d_bind.cpp
#include <torch/torch.h>
torch::nn::Linear net(256, 256);
torch::Tensor loss_of_batch() { return net(torch::ones({8, 256}, torch::kCUDA)).sum(); }

void show(const char* name, const torch::Tensor& value) { std::cout << name << value.item<float>(); }  // CHECK: d_bind.cpp:[[@LINE]]:{{.*}} warning:
int main() {
  net->to(torch::kCUDA);
  const std::function<void(torch::Tensor)> report = std::bind(show, "loss", std::placeholders::_1);
  for (int step = 0; step < 9; ++step) {
    loss_of_batch().backward();
    report(net->bias.sum());
  }
}
//--- e_flag.cpp
#include <torch/torch.h>
torch::nn::Linear net(256, 256);
torch::Tensor loss_of_batch() { return net(torch::ones({8, 256}, torch::kCUDA)).sum(); }

struct Registerer {
  Registerer(const char* name, bool* value);
};
bool should_train = false;
Registerer registered("train", &should_train);
int main() {
  #if __has_include(<ATen/DeviceAccelerator.h>)
  net->to(*at::getAccelerator());
#else
  net->to(torch::kCUDA);
#endif
  for (int step = 0; should_train && step < 9; ++step) {
    loss_of_batch().backward();
    std::cout << net->bias.sum().item<float>();  // CHECK: e_flag.cpp:[[@LINE]]:{{.*}} warning:
  }
}
