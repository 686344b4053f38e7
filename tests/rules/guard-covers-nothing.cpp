// RUN: %check{guard-covers-nothing}
//--- main.cpp
#include <torch/torch.h>
#include <ATen/autocast_mode.h>

struct Amp {
  Amp() { at::autocast::set_enabled(true); }
  ~Amp() { at::autocast::set_enabled(false); }
};
void elsewhere();

void set_up(torch::nn::Linear net) {
  c10::InferenceMode inference;  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: {{.*}}ends with its block
  net->eval();
  std::cout << "ready";
}
void initialize(torch::nn::Linear net) {
  torch::NoGradGuard no_grad;
  net->bias.zero_();
}
void delegate() {
  torch::NoGradGuard no_grad;
  elsewhere();
}
void in_another_build(torch::nn::Linear net) {
  torch::NoGradGuard no_grad;
#ifdef WARM_UP
  net(torch::ones({2}));
#endif
}

int main() {
  torch::nn::Linear net(2, 2);
  torch::AutoGradMode(false);  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: {{.*}}no name
  Amp();  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: {{.*}}no name
  const Amp amp;
  net(torch::ones({2}));
}
//--- outliving.cpp
#include <torch/torch.h>
void switch_off_for_good() { static torch::NoGradGuard guard; }
std::unique_ptr<torch::NoGradGuard> switch_off() {
  auto guard = std::make_unique<torch::NoGradGuard>();
  return guard;
}
