// RUN: %check{autocast-unsafe-op}
//--- main.cpp
#include <ATen/autocast_mode.h>
#include <torch/torch.h>

namespace nn = torch::nn;

torch::Tensor batch() { return torch::randn({64, 256}, torch::kCUDA); }

template <typename Model>
Model on_gpu(Model model) {
  model->to(torch::kCUDA);
  return model;
}

int main() {
  const auto x = batch();
  torch::binary_cross_entropy(x, x);
  at::autocast::set_enabled(true);
  torch::binary_cross_entropy(x, x);  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}throws
  nn::BCELoss()(x, x);  // CHECK: :[[@LINE]]:{{.*}} error: {{.*}}throws
  torch::binary_cross_entropy_with_logits(x, x);
  torch::binary_cross_entropy(x.cpu(), x.cpu());
}
//--- one_flag_for_both.cpp
#include <ATen/autocast_mode.h>
#include <torch/torch.h>
int main(int count, char**) {
  const bool use_amp = count > 1;
  const auto scores = torch::ones({8}, torch::kCUDA);
  at::autocast::set_enabled(use_amp);
  const auto loss = use_amp ? torch::binary_cross_entropy_with_logits(scores, scores)
                            : torch::binary_cross_entropy(scores.sigmoid(), scores);
  at::autocast::set_enabled(false);
  {
    at::autocast::set_enabled(true);
    const std::shared_ptr<void> guard(nullptr, [](void*) { at::autocast::set_enabled(false); });
  }
  torch::binary_cross_entropy(loss, loss);
}
