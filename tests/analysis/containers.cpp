// Tensors keep their facts in containers, through returns and along chains.
// RUN: %check{sync-in-step,elementwise-host-access,blocking-transfer}
//--- main.cpp
#include <torch/torch.h>
using torch::Tensor;
Tensor pick(int kind) {
  if (kind == 0) return torch::zeros({1024});
  if (kind == 1) return torch::ones({1024});
  return torch::rand({1024}).relu();
}

int main(int argc, char**) {
  const auto weight = torch::ones({1024}, torch::device(torch::kCUDA).requires_grad(true));
  const std::vector<Tensor> on_host = {torch::ones({4}), torch::ones({4})};
  std::vector<Tensor> inserted, resized, slots(4), mixed(2);
  inserted.insert(inserted.end(), on_host.begin(), on_host.end());
  resized.resize(4);
  for (int i = 0; i < 4; ++i) resized[i] = slots[i] = torch::ones({4});
  std::array<Tensor, 2> fixed;
  fixed[0] = torch::ones({4});
  mixed[0] = torch::ones({4});
  mixed[1] = weight * 2;
  for (int step = 0; step < 9; ++step) {
    weight.sum().backward();
    inserted[step % 2].sum().item<float>();
    resized[step % 4].sum().item<float>();
    slots.back().sum().item<float>();
    fixed[0].sum().item<float>();
    mixed[0].sum().item<float>();
    mixed[1].sum().item<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: {{.*}}[sync-in-step]
    pick(argc).sum().item<float>();
    for (int i = 0; i < 1024; ++i) {
      weight[i].to(torch::kCPU).item<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: {{.*}}[elementwise-host-access]
    }
  }
}
