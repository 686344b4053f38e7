#pragma once

#include <torch/torch.h>

#include <cstdint>

#include "support.h"

struct MlpImpl : torch::nn::Module {
  MlpImpl(int64_t inputs, int64_t width, int depth) {
    for (int layer = 0; layer < depth; ++layer) {
      body->push_back(torch::nn::Linear(layer == 0 ? inputs : width, width));
      body->push_back(torch::nn::ReLU());
    }
    register_module("body", body);
    head = register_module("head", torch::nn::Linear(width, kClasses));
  }

  torch::Tensor forward(const torch::Tensor& features) {
    return head->forward(body->forward(features));
  }

  torch::nn::Sequential body;
  torch::nn::Linear head{nullptr};
};
TORCH_MODULE(Mlp);

struct ConvBlockImpl : torch::nn::Module {
  ConvBlockImpl(int64_t inputs, int64_t outputs, int64_t stride)
      : conv(torch::nn::Conv2dOptions(inputs, outputs, 3).stride(stride).padding(1).bias(false)),
        norm(outputs) {
    register_module("conv", conv);
    register_module("norm", norm);
  }

  torch::Tensor forward(const torch::Tensor& images) {
    return torch::relu(norm->forward(conv->forward(images)));
  }

  torch::nn::Conv2d conv;
  torch::nn::BatchNorm2d norm;
};
TORCH_MODULE(ConvBlock);

struct ConvNetImpl : torch::nn::Module {
  ConvNetImpl() {
    register_module("body", body);
    register_module("head", head);
  }

  torch::Tensor forward(const torch::Tensor& images) {
    return head->forward(body->forward(images).mean({2, 3}));
  }

  torch::nn::Sequential body{ConvBlock(3, 64, 2), ConvBlock(64, 64, 1), ConvBlock(64, 128, 2),
                             ConvBlock(128, 128, 1)};
  torch::nn::Linear head{128, kClasses};
};
TORCH_MODULE(ConvNet);
