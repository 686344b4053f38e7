// Under autocast, each block's output is cast to fp32, and the next convolution casts it back.

#include <torch/torch.h>

#include <vector>

#include "models.h"
#include "support.h"

namespace {

struct FeatureNetImpl : torch::nn::Module {
  FeatureNetImpl() {
    register_module("stem", stem);
    for (int index = 0; index < 3; ++index) {
      blocks.push_back(register_module(std::to_string(index), ConvBlock(64, 64, 1)));
    }
    register_module("head", head);
  }

  torch::Tensor forward(const torch::Tensor& images) {
    torch::Tensor features = stem->forward(images);
    for (ConvBlock& block : blocks) {
      features = features.to(torch::kFloat);
      features = block->forward(features);
    }
    return head->forward(features.mean({2, 3}));
  }

  ConvBlock stem{3, 64, 2};
  std::vector<ConvBlock> blocks;
  torch::nn::Linear head{64, kClasses};
};
TORCH_MODULE(FeatureNet);

}  // namespace

int main(int argc, char** argv) {
  torch::manual_seed(0);
  const int steps = step_count(argc, argv);
  const torch::Device device(torch::kCUDA);
  FeatureNet model;
  model->to(device);
  torch::optim::SGD optimizer(model->parameters(), 0.1);
  const torch::Tensor images =
      torch::randn({256, 3, 160, 160}, device).contiguous(torch::MemoryFormat::ChannelsLast);
  const torch::Tensor labels = torch::randint(kClasses, {256}, torch::kLong).to(device);

  Progress progress;
  for (int step = 1; step <= steps; ++step) {
    optimizer.zero_grad();
    torch::Tensor loss;
    {
      const Autocast autocast;
      loss = torch::cross_entropy_loss(model->forward(images), labels);
    }
    loss.backward();
    optimizer.step();
    if (step % kLogInterval == 0) {
      progress.print(step, loss);
    }
  }
}
