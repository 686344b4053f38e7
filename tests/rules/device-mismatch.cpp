// RUN: %check{device-mismatch}
//--- a_batch.cpp
#include <torch/torch.h>
namespace nn = torch::nn;
struct Net : nn::Module {
  Net() { register_buffer("gain", gain); }
  torch::Tensor forward(torch::Tensor x) {
    x = layer(x.flatten(1)) * gain;
    return x + offset;  // CHECK: a_batch.cpp:[[@LINE]]:{{.*}} error: {{.*}}'add' gets a tensor on the CPU
  }
  nn::Linear layer = register_module("layer", nn::Linear(784, 10));
  torch::Tensor gain = torch::ones({10});
  torch::Tensor offset = torch::zeros({10});
};

int main() {
  Net net;
  net.to(torch::kCUDA);
  auto loader = torch::data::make_data_loader(
      torch::data::datasets::MNIST("data").map(torch::data::transforms::Stack<>()), 8);
  for (auto& batch : *loader) {
    auto scores = net.forward(batch.data.to(torch::kCUDA));
    torch::nll_loss(scores, batch.target);  // CHECK: a_batch.cpp:[[@LINE]]:{{.*}} error:
    net.forward(batch.data);  // CHECK: a_batch.cpp:[[@LINE]]:{{.*}} error: {{.*}}'linear'
  }
}
//--- b_flags.cpp
#include <torch/torch.h>
int main(int argc, char**) {
  const bool use_gpu = argc > 1;
  torch::nn::Linear net(8, 8);
  net->to(use_gpu ? torch::kCUDA : torch::kCPU);
  auto x = torch::ones({2, 8});
  auto y = use_gpu ? net(x.cuda()) : net(x);
  auto on_gpu = x.cuda() * torch::tensor(2.0);
  on_gpu.index({torch::arange(2)}).copy_(x);
  x.index({torch::arange(2, torch::kCUDA)});  // CHECK: b_flags.cpp:[[@LINE]]:{{.*}} error:
  torch::Tensor loaded;
  torch::load(loaded, "x.pt");
  net(loaded);
}
//--- c_model.cpp
#include <torch/torch.h>
int main() {
  torch::nn::Linear net(8, 8);
  net(torch::ones({2, 8}, torch::kCUDA));  // CHECK: c_model.cpp:[[@LINE]]:{{.*}} error: {{.*}}weights on the CPU
}
//--- with_class_weights.cpp
#include <torch/torch.h>
int main() {
  const auto scores = torch::ones({4, 2}, torch::kCUDA);
  const auto labels = scores.argmax(1);
  const auto options = torch::nn::CrossEntropyLossOptions().weight(torch::tensor({1.F, 2.F}));
  torch::nn::CrossEntropyLoss left(options), moved(options);
  moved->to(torch::kCUDA);
  moved(scores, labels);
  left(scores, labels);  // CHECK: with_class_weights.cpp:[[@LINE]]:{{.*}} error:
}
