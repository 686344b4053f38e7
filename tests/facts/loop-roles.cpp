// RUN: %why

//--- train.cpp
#include <torch/torch.h>
void report(const torch::Tensor& loss) {
  loss.item<float>();  // WHY: through this call (train.cpp:[[@LINE+10]])
}
int main() {
  torch::nn::Linear model(32, 32);
  model->to(torch::kCUDA);
  const auto batch = torch::randn({4, 32}, torch::kCUDA);
  for (int epoch = 0; epoch < 9; ++epoch) {
    for (int step = 0; step < 99; ++step) {
      auto loss = model(batch).sum();  // WHY: in this training loop (train.cpp:[[@LINE-1]])
      loss.backward();
      report(loss);
    }
    for (int step = 0; step < 99; ++step) {
      model(batch).sum().item<float>();  // WHY: in this evaluation loop (train.cpp:[[@LINE-1]])
    }
    batch.sum();  // WHY: in this loop over epochs (train.cpp:[[@LINE-9]])
  }
  for (int row = 0; row < 4; ++row) {
    batch.sum();  // WHY: in this loop, which runs no model
  }
}

//--- serve.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear model(32, 32);
  while (true) {
    model(torch::randn({4, 32}));  // WHY: in this serving loop (serve.cpp:[[@LINE-1]])
  }
}

//--- library.cpp
#include <torch/torch.h>
void step(torch::Tensor loss) {
  loss.backward();  // WHY: in this training loop, whose passes are calls from unseen code
}
