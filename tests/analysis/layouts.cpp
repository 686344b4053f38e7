// In a program that converts one model, the others are still judged.
// RUN: %check{conv-not-channels-last}
//--- main.cpp
#include <torch/torch.h>

namespace nn = torch::nn;

struct Scaled : nn::Module {
  torch::Tensor filter = register_parameter("filter", torch::randn({64, 64, 3, 3}));
  torch::Tensor forward(torch::Tensor x) { return torch::conv2d(x, filter * 0.1); }
};

struct Resizing : nn::Module {
  nn::Conv2d conv = register_module("conv", nn::Conv2d(64, 64, 3));
  torch::Tensor forward(torch::Tensor x) { return conv(torch::pixel_unshuffle(x, 2)); }
};

struct Other : nn::Module {
  void fuse();
};

template <typename Model>
std::shared_ptr<Model> on_gpu() {
  auto model = std::make_shared<Model>();
  model->to(torch::kCUDA);
  return model;
}

int main() {
  const auto images = torch::randn({8, 64, 32, 32}, torch::kCUDA);
  const auto converted = on_gpu<Resizing>();
  for (int i = 0; i < 9; ++i) converted->forward(images.contiguous(torch::MemoryFormat::ChannelsLast));

  const auto scaled = on_gpu<Scaled>();
  for (int i = 0; i < 9; ++i) scaled->forward(images);  // CHECK: :[[@LINE]]:{{.*}} warning:

  const auto resizing = on_gpu<Resizing>();
  if (auto* other = resizing->as<Other>()) other->fuse();
  for (int i = 0; i < 9; ++i) resizing->forward(images);  // CHECK: :[[@LINE]]:{{.*}} warning:

  const auto preview = on_gpu<Resizing>();
  const auto regular = on_gpu<Resizing>();
  for (int i = 0; i < 99; ++i) {
    if (i % 50 == 0) preview->forward(images);
    regular->forward(images);  // CHECK: :[[@LINE]]:{{.*}} warning:
  }
}
//--- normalized.cpp
#include <torch/torch.h>

int main() {
  torch::nn::Conv2d conv(64, 64, 3);
  conv->to(torch::kCUDA);
  const auto frames = torch::randn({8, 32, 32, 64}, torch::kCUDA);
  torch::data::transforms::Normalize<> normalize(0.5, 0.2);
  for (int i = 0; i < 9; ++i) conv(normalize(frames.permute({0, 3, 1, 2})));
}
