// Guards switch a mode for as long as they live, however they are held.
// RUN: %check{backward-in-autocast,eval-without-no-grad}
//--- main.cpp
#include <ATen/autocast_mode.h>
#include <torch/torch.h>

#include <optional>

struct Amp {
  explicit Amp(bool on = true) { at::autocast::set_enabled(on); }
  ~Amp() { at::autocast::set_enabled(previous); }
  bool previous = at::autocast::is_enabled();
};

void leaves_early(bool skip) {
  Amp amp;
  if (skip) return;
}

int main(int argc, char**) {
  const auto loss = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
  leaves_early(argc > 1);
  loss.backward();
  {
    std::optional<Amp> amp;
    if (argc > 1) amp.emplace();
    loss.backward();  // CHECK: :[[@LINE]]:{{.*}} warning: the backward pass
    {
      const Amp off(false);
      loss.backward();
    }
    loss.backward();  // CHECK: :[[@LINE]]:{{.*}} warning: the backward pass
  }
  auto amp = std::make_unique<Amp>();
  amp.reset();
  loss.backward();

  torch::nn::Linear net(8, 8);
  net->eval();
  {
    std::optional<torch::NoGradGuard> no_grad;
    no_grad.emplace();
    net(torch::ones({8}));
  }
  net(torch::ones({8})).sum();  // CHECK: :[[@LINE]]:{{.*}} warning: this forward pass
}
