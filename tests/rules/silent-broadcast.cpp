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
}
