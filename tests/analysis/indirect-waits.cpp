// Waits that are reached by less common routes.
// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/nn/parallel/data_parallel.h>
#include <torch/torch.h>

#include <iostream>

struct Meter {
  void add(const torch::Tensor& t) { t.item<float>(); }  // CHECK: :[[@LINE]]:{{.*}} warning:
};

template <typename... Values>
void log_all(const Values&... values) {
  (std::cout << ... << values);  // CHECK: :[[@LINE]]:{{.*}} warning: printing
}

struct NetImpl : torch::nn::Cloneable<NetImpl> {
  void reset() override {}
  torch::Tensor forward(torch::Tensor x) { return x.nonzero(); }  // CHECK: :[[@LINE]]:{{.*}} warning:
};
TORCH_MODULE(Net);

struct History {
  torch::Tensor& last() { return last_; }
  torch::Tensor last_ = torch::zeros({});
};

int main() {
  auto weight = torch::ones({4}, torch::device(torch::kCUDA).requires_grad(true));
  auto on_host = torch::zeros({99});
  Meter meter;
  const auto method = &Meter::add;
  Net net;
  History history;
  for (int step = 0; step < 99; ++step) {
    const auto loss = weight.sum();
    loss.backward();
    (meter.*method)(loss);
    log_all(loss, " at step ", step);
    torch::nn::parallel::data_parallel(net, weight);
    torch::print(loss);                         // CHECK: :[[@LINE]]:{{.*}} warning: printing
    on_host.index_put_({step}, loss.detach());  // CHECK: :[[@LINE]]:{{.*}} warning:
    history.last() = loss.detach();
    history.last_.item<float>();                // CHECK: :[[@LINE]]:{{.*}} warning:
    const auto rows = torch::where(weight > 0)[0];  // CHECK: :[[@LINE]]:{{.*}} warning: 'where'
    weight.index({rows});
    torch::nn::utils::rnn::pack_sequence({weight}).batch_sizes().sum().item<int>();
  }
}
