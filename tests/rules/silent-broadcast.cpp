// RUN: %check{silent-broadcast}
//--- main.cpp
#include <torch/torch.h>
int main(int argc, char**) {
  torch::nn::Linear net(8, 1);
  const int rows = 16 * argc;
  const auto guess = net(torch::ones({rows, 8}));
  const auto target = torch::ones({rows});
  torch::l1_loss(guess, target);  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}[N, 1] and [N]
  torch::nn::MSELoss()(target, guess);  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  (target - guess).view(-1).square().sum();  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  guess.gt(0).eq(target).sum();  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:

  torch::mse_loss(guess.squeeze(1), target);
  (target.unsqueeze(1) - target).abs().mean();
  const auto column = target.view({-1, 1});
  (column - target).abs().mean();
  (guess - target).square().sum(1);
  (guess * torch::ones({1})).mean();
  torch::mse_loss(net(torch::ones({1, 8})), torch::ones({1}));
  (guess * torch::linspace(0, 1, 5)).mean();
  const auto points = torch::ones({rows, 4});
  (points.square().sum(1, true) + points.square().sum(1) - 2 * points.mm(points.t())).exp().mean();
}
//--- with_loader.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear net(784, 10);
  const auto loader = torch::data::make_data_loader(
      torch::data::datasets::MNIST("data").map(torch::data::transforms::Stack<>()), 64);
  for (const auto& batch : *loader) {
    const auto odds = net(batch.data.flatten(1)).softmax(1);
    odds.argmax(1, true).eq(batch.target).sum();  // CHECK: with_loader.cpp:[[@LINE]]:{{.*}} error: {{.*}}[N, 1] and [N]
    odds.argmax(1).eq(batch.target).sum();
    torch::mse_loss(torch::nn::Linear(784, 1)(batch.data.flatten(1)), batch.target);  // CHECK: with_loader.cpp:[[@LINE]]:{{.*}} error:
  }
}
//--- with_picks.cpp
#include <torch/torch.h>
torch::Tensor sampled();
int main() {
  torch::nn::Linear values(8, 4);
  for (int step = 0; step < 9; ++step) {
    const auto chosen = values(sampled()).gather(1, sampled().view({-1, 1}));
    const auto goal = sampled().view({-1});
    (chosen - goal).pow(2).mean().backward();  // CHECK: :[[@LINE]]:{{.*}} error:
    (chosen.squeeze(1) - goal).pow(2).mean().backward();
  }
}
