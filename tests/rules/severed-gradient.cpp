// RUN: %check{severed-gradient}
//--- main.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear net(8, 8);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  for (int step = 0; step < 9; ++step) {
    const auto out = net(torch::ones({4, 8}));
    const float mean = out.mean().item<float>();
    auto terms = torch::zeros({3});
    terms[0] = out.square().mean();
    terms[1] = mean;  // CHECK: main.cpp:[[@LINE]]:{{.*}} error: {{.*}}'item'
    terms.index_put_({2}, out.abs().max().item<float>() * 2);  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
    auto loss = terms.sum() + torch::tensor({mean}).square().sum();  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
    loss = loss + out.std().item<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:

    loss = loss + (out - torch::full({4, 8}, mean)).square().mean();
    loss = loss + torch::mse_loss(out, torch::full_like(out, mean));
    loss = loss + (out * torch::tensor(mean)).mean() + out.mean() / mean;
    loss = loss + torch::tensor(out.detach().mean().item<float>()) + out.cpu().mean();
    std::cout << torch::tensor(mean) + loss.detach();
    optimizer.zero_grad();
    loss.backward();
    optimizer.step();
  }
}
//--- new_leaves.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear model(8, 2);
  const auto input = torch::ones({4, 8}), target = torch::ones({4, 2});
  for (int step = 0; step < 9; ++step) {
    const auto output = model(input);
    const auto leaf = torch::from_blob(output.data_ptr<float>(), {4, 2}).clone().requires_grad_();
    torch::mse_loss(leaf, target).backward();
    output.backward(leaf.grad());
  }
  for (int step = 0; step < 9; ++step) {
    const auto output = model(input);
    const float top = output.max().item<float>();
    ((output - top).exp().sum().log() + top).backward();
  }
  for (int step = 0; step < 9; ++step) {
    const auto output = model(input);
    const auto leaf = torch::from_blob(output.data_ptr<float>(), {4, 2}).clone().requires_grad_();  // CHECK: new_leaves.cpp:[[@LINE]]:{{.*}} error:
    torch::mse_loss(leaf, target).backward();
  }
}
