// Less common ways to scope autocast, and to train in double precision.
// RUN: %check{missing-autocast,backward-in-autocast}
//--- double.cpp
#include <torch/torch.h>

int main() {
  torch::set_default_dtype(caffe2::TypeMeta::Make<double>());
  torch::nn::Linear net(64, 64);
  net->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step) net(torch::ones({64, 64}, torch::kCUDA)).sum().backward();
}
//--- guards.cpp
#include <ATen/autocast_mode.h>
#include <c10/util/ScopeExit.h>
#include <torch/torch.h>

#include <optional>

struct Mixed {
  Mixed() { at::autocast::set_enabled(true); }
  ~Mixed() { at::autocast::set_enabled(false); }
};

int main() {
  torch::set_default_dtype(caffe2::TypeMeta::Make<float>());
  torch::nn::Linear net(64, 64);
  net->to(torch::kCUDA);
  const auto x = torch::ones({64, 64}, torch::kCUDA);
  torch::Tensor loss;
  for (int step = 0; step < 9; ++step) {
    {
      const auto guard = std::make_optional<Mixed>();
      loss = net(x).sum();
    }
    loss.backward();
  }
  for (int step = 0; step < 9; ++step) {
    {
      at::autocast::set_enabled(true);
      const auto guard = c10::make_scope_exit([] { at::autocast::set_enabled(false); });
      loss = net(x).sum();
    }
    loss.backward();
  }
  for (int step = 0; step < 9; ++step) net(x).sum().backward();  // CHECK: guards.cpp:[[@LINE]]:{{.*}} [missing-autocast]
}
//--- loose.cpp
#include <torch/torch.h>

int main() {
  std::vector<torch::Tensor> wide = {torch::randn({64, 64}, torch::kCUDA), torch::randn({64}, torch::kCUDA)};
  for (auto& parameter : wide) parameter.requires_grad_();
  const auto x = torch::ones({8, 64}, torch::kCUDA);
  for (int step = 0; step < 9; ++step) x.mm(wide[0]).sum().backward();  // CHECK: loose.cpp:[[@LINE]]:{{.*}} [missing-autocast]

  const auto narrow = torch::randn({2, 1}, torch::device(torch::kCUDA).requires_grad(true));
  const auto points = torch::ones({99, 2}, torch::kCUDA);
  for (int i = 0; i < 9; ++i) points.slice(0, i, i + 8).mm(narrow).sum().backward();
}
