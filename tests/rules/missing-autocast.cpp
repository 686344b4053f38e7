// RUN: %check{missing-autocast}
//--- main.cpp
#include <ATen/autocast_mode.h>
#include <torch/script.h>
#include <torch/torch.h>

#include <thread>

namespace nn = torch::nn;

void prepare(nn::Linear& net);  // defined nowhere

torch::Tensor batch(int64_t width) { return torch::randn({64, width}, torch::kCUDA); }

nn::Linear on_gpu(int64_t width) {
  nn::Linear net(width, width);
  net->to(torch::kCUDA);
  return net;
}

void reported() {
  auto net = on_gpu(256);
  nn::Embedding table(100, 256);
  table->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    auto x = table(batch(4).argmax(1));
    x = net(x);  // CHECK: :[[@LINE]]:9: warning: the forward pass runs in fp32: autocast is off in this step [missing-autocast]
    net(x).sum().backward();
  }

  auto weight = torch::randn({256, 256}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 9; ++step) batch(256).matmul(weight).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} warning:

  // Autocast is per thread.
  at::autocast::set_enabled(true);
  std::thread([&] {
    for (int step = 0; step < 9; ++step) net(batch(256)).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} warning:
  }).join();
  at::autocast::set_enabled(false);
}

void silent(bool use_amp) {
  auto net = on_gpu(256);
  for (int step = 0; step < 9; ++step) {
    if (use_amp) at::autocast::set_enabled(true);
    auto loss = net(batch(256)).sum();
    if (use_amp) at::autocast::set_enabled(false);
    loss.backward();
  }
  for (int step = 0; step < 9; ++step) net(batch(256));

  auto half = on_gpu(256);
  half->to(torch::kBFloat16);
  for (int step = 0; step < 9; ++step) half(batch(256).to(torch::kBFloat16)).sum().backward();

  auto precise = on_gpu(256);
  precise->to(torch::kDouble);
  for (int step = 0; step < 9; ++step) precise(batch(256).to(torch::kDouble)).sum().backward();

  auto tiny = on_gpu(3);
  for (int step = 0; step < 9; ++step) tiny(batch(3)).sum().backward();

  auto pose = torch::eye(4, torch::kCUDA).unsqueeze(0);
  auto shift = torch::zeros({4, 4}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 9; ++step) pose.matmul(shift).sum().backward();

  nn::Linear host(256, 256);
  for (int step = 0; step < 9; ++step) host(torch::randn({64, 256})).sum().backward();

  auto handed_over = on_gpu(256);
  prepare(handed_over);
  for (int step = 0; step < 9; ++step) handed_over(batch(256)).sum().backward();

  auto script = torch::jit::load("model.pt", torch::kCUDA);
  for (int step = 0; step < 9; ++step) script.forward({batch(256)}).toTensor().sum().backward();
}

int main(int argc, char**) {
  reported();
  silent(argc > 1);
}
//--- with_agents.cpp
#include <ATen/autocast_mode.h>
#include <torch/torch.h>

struct Agent {
  Agent() { net->to(torch::kCUDA); }
  virtual ~Agent() = default;
  virtual void learn(const torch::Tensor& state) = 0;
  torch::nn::Linear net{512, 512};
};
struct Greedy : Agent {
  void learn(const torch::Tensor& state) override {
    net(state).max().backward();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}fp32
  }
};
struct Mixed : Agent {
  void learn(const torch::Tensor& state) override {
    at::autocast::set_enabled(true);
    const auto loss = net(state).sum();
    at::autocast::set_enabled(false);
    loss.backward();
  }
};
struct Soft : Agent {
  void learn(const torch::Tensor& state) override {
    net(state).mean().backward();  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}fp32
  }
};

std::shared_ptr<Agent> make_agent(int kind) {
  if (kind == 1) return std::make_shared<Greedy>();
  if (kind == 2) return std::make_shared<Mixed>();
  return std::make_shared<Soft>();
}

int main(int count, char**) {
  const auto agent = make_agent(count);
  for (int step = 0; step < 9; ++step) agent->learn(torch::ones({64, 512}, torch::kCUDA));
}
//--- with_search.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear net(512, 512);
  net->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step)
    net(torch::ones({64, 512}, torch::kCUDA)).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} warning:
  net->eval();
  const auto latent = torch::ones({64, 512}, torch::kCUDA).requires_grad_();
  for (int step = 0; step < 9; ++step)
    net(latent).sum().backward();  // CHECK: :[[@LINE]]:{{.*}} warning:
}
