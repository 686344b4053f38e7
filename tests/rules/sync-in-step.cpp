// RUN: %check{sync-in-step}
//--- a_waits.cpp
#include <torch/torch.h>

#include <iostream>

using torch::indexing::Slice;

struct Basket {
  int item() const { return 1; }
};

void reads(const torch::Tensor& loss) {
  loss.item<float>();                 // CHECK: :[[@LINE]]:8: warning: 'item' makes the host wait for the GPU on every step [sync-in-step]
  auto host = loss.cpu();             // CHECK: :[[@LINE]]:{{.*}} warning: 'cpu' makes
  auto moved = loss.to(torch::kCPU);  // CHECK: :[[@LINE]]:{{.*}} warning: 'to' makes
  std::cout << loss;                  // CHECK: :[[@LINE]]:{{.*}} warning: printing a tensor makes
  host.copy_(loss);                   // CHECK: :[[@LINE]]:{{.*}} warning: 'copy_' makes
  std::cout << (host * 2).item<float>() << moved << loss.sizes() << Basket().item();
  host.copy_(loss, /*non_blocking=*/true);
  auto later = loss.to(torch::kCPU, /*non_blocking=*/true);
}

void hidden(const torch::Tensor& x, const torch::Tensor& ids) {
  const auto mask = x > 0;
  x.index({mask});                      // CHECK: :[[@LINE]]:{{.*}} warning: indexing by a mask
  x.index({torch::randperm(8)});        // CHECK: :[[@LINE]]:{{.*}} warning: indexing {{.*}} on the host
  x[ids.argmax()];                      // CHECK: :[[@LINE]]:{{.*}} warning: indexing by a 0-dim
  x.clone().index_put_({mask}, x.sum());  // CHECK: :[[@LINE]]:{{.*}} warning: indexing by a mask
  x.clone().index_put_({ids}, 1.0);     // CHECK: :[[@LINE]]:{{.*}} warning: indexing {{.*}} on the host
  torch::where(mask);                   // CHECK: :[[@LINE]]:{{.*}} warning: 'where' {{.*}} depends on the data
  torch::one_hot(ids);                  // CHECK: :[[@LINE]]:{{.*}} warning: 'one_hot'
  x.repeat_interleave(ids, 0);          // CHECK: :[[@LINE]]:{{.*}} warning: 'repeat_interleave'
  torch::inverse(x);                    // CHECK: :[[@LINE]]:{{.*}} warning: 'inverse' {{.*}} checks
  torch::allclose(x, x);                // CHECK: :[[@LINE]]:{{.*}} warning: 'allclose'

  x.index({ids});
  x.index({Slice(), 3});
  x.clone().index_put_({mask}, 0.0);
  torch::where(mask, x, -x);
  torch::one_hot(ids, 8);
  x.repeat_interleave(2, 0);
  x.masked_fill(mask, 0).topk(2);
}

void left_to_other_rules(const torch::Tensor& x) {
  torch::cuda::synchronize();
  torch::tensor({1.0, 2.0}, torch::kCUDA);
  torch::ones({4}).to(torch::kCUDA);
  for (int64_t row = 0; row < x.size(0); ++row) x[row][0].item<float>();
}

float score(torch::nn::Linear& net, const torch::Tensor& data) {
  torch::NoGradGuard no_grad;
  float total = 0;
  for (const auto& part : data.split(8)) total += net(part).sum().item<float>();
  return total;
}

int main() {
  torch::nn::Linear net(64, 64);
  net->to(torch::kCUDA);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  for (int epoch = 0; epoch < 3; ++epoch) {
    torch::Tensor loss;
    for (int step = 0; step < 100; ++step) {
      auto x = torch::randn({64, 64}, torch::kCUDA);
      loss = net(x).sum();
      loss.backward();
      torch::nn::utils::clip_grad_norm_(net->parameters(), 1);  // CHECK: :[[@LINE]]:{{.*}} warning: 'clip_grad_norm_'
      torch::nn::utils::clip_grad_value_(net->parameters(), 1);
      optimizer.step();
      reads(loss);
      hidden(x, x.argmax(1));
      left_to_other_rules(x);
      score(net, x);
    }
    std::cout << loss.item<float>();
  }
}
//--- b_scaler.cpp
#include <torch/torch.h>

bool overflowed(torch::nn::Linear& net) {
  return !net->weight.grad().isfinite().all().item<bool>();
}

int main() {
  torch::nn::Linear net(64, 64);
  net->to(torch::kCUDA);
  torch::optim::SGD optimizer(net->parameters(), 0.1);
  const auto x = torch::randn({64, 64}, torch::kCUDA);
  for (int step = 0; step < 100; ++step) {
    (net(x).sum() * 1024).backward();
    if (!overflowed(net)) optimizer.step();
  }
  // With no scale, the same test is only a debugging aid.
  for (int step = 0; step < 100; ++step) {
    net(x).sum().backward();
    if (!net->weight.grad().isnan().any().item<bool>()) optimizer.step();  // CHECK: :[[@LINE]]:{{.*}} warning: 'item'
  }
}
