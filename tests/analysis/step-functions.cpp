// Which functions are one step of a loop that lives elsewhere.
// RUN: %check_broken{sync-in-step}
//--- a_whole_run.cpp
#include <torch/torch.h>

// Nothing calls it, but it builds what it trains, so it is a run of one update.
float smoke_test() {
  torch::nn::Linear net(64, 64);
  net->to(torch::kCUDA);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  auto loss = net(torch::ones({8, 64}, torch::kCUDA)).sum();
  loss.backward();
  optimizer.step();
  return loss.item<float>();
}
//--- b_library.cpp
#include <torch/torch.h>

float update(torch::nn::Linear& net, torch::optim::SGD& optimizer, const torch::Tensor& x) {
  auto loss = net(x.to(torch::kCUDA)).sum();
  loss.backward();
  optimizer.step();
  return loss.item<float>();  // CHECK: b_library.cpp:[[@LINE]]:{{.*}} warning:
}
//--- c_library_test.cpp
#include <torch/torch.h>

float update(torch::nn::Linear& net, torch::optim::SGD& optimizer, const torch::Tensor& x);

int main() {
  torch::nn::Linear net(64, 64);
  net->to(torch::kCUDA);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  update(net, optimizer, torch::ones({8, 64}));
  return net->weight.isnan().any().item<bool>();
}
//--- d_missing_parameter_type.cpp
#include <absent/communicator.h>
#include <torch/torch.h>

struct Learner {
  virtual void connect(int rank) = 0;
  virtual float learn() = 0;
};

struct Remote : Learner {
  void connect(absent::Rank rank) override {}
  float learn() override {
    auto loss = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
    loss.backward();
    return loss.item<float>();  // CHECK: d_missing_parameter_type.cpp:[[@LINE]]:{{.*}} warning:
  }
};

void drive(Learner& learner) {
  for (int step = 0; step < 100; ++step) learner.learn();
}
//--- e_bound_method.cpp
#include <absent/bindings.h>
#include <torch/torch.h>

struct Agent {
  float learn() {
    auto loss = torch::ones({}, torch::device(torch::kCUDA).requires_grad(true));
    loss.backward();
    return loss.item<float>();  // CHECK: e_bound_method.cpp:[[@LINE]]:{{.*}} warning:
  }
};

int main() { absent::bind("learn", &Agent::learn); }
