// ResNet-20 on 32x32 images. Its kernels are over before the host can launch the next, so it gains
// from a CUDA graph and a fused optimizer, and only then from bf16.

#include <torch/torch.h>

#include <cstdint>

#include "support.h"

namespace {

torch::nn::Sequential conv_and_norm(int64_t inputs, int64_t outputs, int64_t size, int64_t stride) {
  const auto options = torch::nn::Conv2dOptions(inputs, outputs, size).stride(stride);
  return torch::nn::Sequential(
      torch::nn::Conv2d(torch::nn::Conv2dOptions(options).padding(size / 2).bias(false)),
      torch::nn::BatchNorm2d(outputs));
}

struct BlockImpl : torch::nn::Module {
  BlockImpl(int64_t inputs, int64_t outputs) {
    const int64_t stride = outputs / inputs;
    first = register_module("first", conv_and_norm(inputs, outputs, 3, stride));
    second = register_module("second", conv_and_norm(outputs, outputs, 3, 1));
    if (stride > 1) shortcut = register_module("shortcut", conv_and_norm(inputs, outputs, 1, 2));
  }

  torch::Tensor forward(const torch::Tensor& x) {
    const torch::Tensor change = second->forward(torch::relu(first->forward(x)));
    return torch::relu(change + (shortcut ? shortcut->forward(x) : x));
  }

  torch::nn::Sequential first{nullptr};
  torch::nn::Sequential second{nullptr};
  torch::nn::Sequential shortcut{nullptr};
};
TORCH_MODULE(Block);

struct ResNetImpl : torch::nn::Module {
  ResNetImpl() {
    int64_t inputs = 16;
    for (const int64_t outputs : {16, 16, 16, 32, 32, 32, 64, 64, 64}) {
      blocks->push_back(Block(inputs, outputs));
      inputs = outputs;
    }
    register_module("stem", stem);
    register_module("blocks", blocks);
    register_module("head", head);
  }

  torch::Tensor forward(const torch::Tensor& images) {
    return head->forward(blocks->forward(torch::relu(stem->forward(images))).mean({2, 3}));
  }

  torch::nn::Sequential stem = conv_and_norm(3, 16, 3, 1);
  torch::nn::Sequential blocks;
  torch::nn::Linear head{64, kClasses};
};
TORCH_MODULE(ResNet);

}  // namespace

int main(int argc, char** argv) {
  torch::manual_seed(0);
  const int steps = step_count(argc, argv);
  const torch::Device device(torch::kCUDA);
  ResNet model;
  model->to(device);
  torch::optim::Adam optimizer(model->parameters(), 1e-3);
  // Each class has a picture of its own, hidden in noise.
  const torch::Tensor pictures = torch::randn({kClasses, 3, 32, 32}, device);

  Progress progress;
  for (int step = 1; step <= steps; ++step) {
    const torch::Tensor labels =
        torch::randint(kClasses, {100}, at::device(device).dtype(at::kLong));
    const torch::Tensor features =
        pictures.index_select(0, labels) + torch::randn({100, 3, 32, 32}, device);
    optimizer.zero_grad();
    const torch::Tensor loss = torch::cross_entropy_loss(model->forward(features), labels);
    loss.backward();
    optimizer.step();
    if (step % kLogInterval == 0) progress.print(step, loss);
  }
}
