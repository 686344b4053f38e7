#pragma once

#include <torch/torch.h>

/// Many small layers, so that the optimizer has many tensors to update.
struct NetImpl : torch::nn::Module {
  NetImpl();
  torch::Tensor forward(torch::Tensor x);

  torch::nn::ModuleList blocks;
  torch::nn::Linear head{16, 1};
};
TORCH_MODULE(Net);
