// RUN: %check{graph-retained-across-steps}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

int main() {
  auto net = on_gpu(nn::Linear(256, 256));
  auto total = torch::zeros({}, torch::kCUDA), mean = total.clone();
  torch::Tensor fresh;
  std::vector<torch::Tensor> history, scratch;
  for (int i = 0; i < 9; ++i) {
    const auto loss = net(batch()).sum();
    loss.backward();
    total = total + loss;  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}alive
    history.push_back(loss);  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}alive
    mean += loss.detach();
    fresh = torch::zeros({}, torch::kCUDA);
    fresh += loss;
    scratch.push_back(loss);
    scratch.clear();
  }
}
//--- tested_first.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear model(8, 8);
  auto total = torch::zeros({});
  for (int step = 0; step < 9; ++step) {
    auto loss = model(torch::ones({8})).sum();
    loss.backward();
    if (loss.requires_grad()) loss = loss.detach();
    total += loss;
  }
}
//--- written_into.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear model(8, 8);
  auto slots = torch::zeros({9}), indexed = torch::zeros({9}), joined = torch::zeros({0});
  auto detached = torch::zeros({9}), untouched = torch::zeros({9}), state = torch::zeros({8});
  auto unrecorded = torch::zeros({9});
  for (int step = 0; step < 9; ++step) {
    state.copy_(model(torch::ones({8})));
    auto outputs = torch::zeros({2});
    for (int time = 0; time < 2; ++time) outputs[time] = model(state).sum();
    const auto loss = outputs.sum();
    loss.backward();
    state.detach_();
    slots[step] = loss;  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}alive
    indexed.index_put_({step}, loss);  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}alive
    joined = torch::cat({joined, loss.view({1})});  // CHECK: :[[@LINE]]:{{.*}} warning: {{.*}}alive
    detached[step] = loss.detach();
    std::cout << untouched.index_put({torch::tensor({step})}, loss);
    const torch::NoGradGuard no_grad;
    unrecorded[step] = loss;
  }
}
