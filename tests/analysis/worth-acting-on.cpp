// Findings that meet their definition, and are lowered since their reader could not use them.
// RUN: %check{sync-in-step,missing-autocast,blocking-transfer}
//--- a_narrow.cpp
#include <torch/torch.h>
void act(int action);
int main() {
  torch::nn::Sequential net(torch::nn::Linear(512, 64), torch::nn::Linear(64, 4));
  net->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    const auto state = torch::from_blob(&step, {512}).clone().to(torch::kCUDA);  // CHECK: a_narrow.cpp:[[@LINE]]:{{.*}} warning: {{.*}}upload
    const auto reward = torch::from_blob(&step, {1}).clone().to(torch::kCUDA);  // CHECK: a_narrow.cpp:[[@LINE]]:{{.*}} advice: {{.*}}upload
    const auto odds = net->forward(state).softmax(0);  // CHECK: a_narrow.cpp:[[@LINE]]:{{.*}} advice: {{.*}}autocast
    const int action = odds.bernoulli().argmax().item<int>();  // CHECK: a_narrow.cpp:[[@LINE]]:{{.*}} advice: {{.*}}'item'
    act(action);
    const auto loss = (odds * reward).sum();
    loss.backward();
    std::cout << loss.item<float>();  // CHECK: a_narrow.cpp:[[@LINE]]:{{.*}} warning: {{.*}}'item'
    for (float rate = 1;; rate /= 2) {
      if ((loss * rate).item<float>() < 1) break;  // CHECK: a_narrow.cpp:[[@LINE]]:{{.*}} advice: {{.*}}'item'
    }
  }
}
//--- b_left_over.cpp
#include <torch/torch.h>
torch::nn::Linear net(256, 256);
torch::Tensor loss_of_batch() { return net(torch::ones({8, 256}, torch::kCUDA)).sum(); }  // CHECK: b_left_over.cpp:[[@LINE]]:{{.*}} advice: {{.*}}autocast

void try_it_out() {
  net->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    loss_of_batch().backward();
    std::cout << net->bias.sum().item<float>();  // CHECK: b_left_over.cpp:[[@LINE]]:{{.*}} advice: {{.*}}'item'
  }
}
int main() {}
//--- c_trainer_test.cpp
#include <torch/torch.h>
int main() {
  const auto weight = torch::ones({8}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 9; ++step) {
    weight.sum().backward();
    std::cout << weight.sum().item<float>();  // CHECK: c_trainer_test.cpp:[[@LINE]]:{{.*}} advice:
  }
}
//--- d_checks_test.cpp
#include <torch/torch.h>
void check_that_it_learns() {
  const auto weight = torch::ones({8}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 9; ++step) {
    weight.sum().backward();
    std::cout << weight.sum().item<float>();  // CHECK: d_checks_test.cpp:[[@LINE]]:{{.*}} advice:
  }
}
//--- d_main.cpp
void check_that_it_learns();
int main() { check_that_it_learns(); }
//--- e_sizes.cpp
#include <torch/torch.h>
int main() {
  torch::nn::LSTM net(torch::nn::LSTMOptions(28, 128));
  net->to(torch::kCUDA);
  for (int step = 0; step < 9; ++step) {
    const auto scores = std::get<0>(net(torch::ones({8, 4, 28}, torch::kCUDA)));  // CHECK: e_sizes.cpp:[[@LINE]]:{{.*}} advice: {{.*}}autocast
    const auto count = (scores > 0).sum().item<int64_t>();  // CHECK: e_sizes.cpp:[[@LINE]]:{{.*}} advice: {{.*}}'item'
    const auto length = (scores > 1).sum().item<int64_t>();  // CHECK: e_sizes.cpp:[[@LINE]]:{{.*}} advice: {{.*}}'item'
    const auto level = scores.mean().item<float>();  // CHECK: e_sizes.cpp:[[@LINE]]:{{.*}} warning: {{.*}}'item'
    const auto slots = torch::zeros({count + 1}, torch::kCUDA) + torch::full({1}, level, torch::kCUDA);
    (scores.narrow(0, 0, length).sum() + slots.sum()).backward();
  }
}
