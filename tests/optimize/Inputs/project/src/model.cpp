#include "model.h"

NetImpl::NetImpl() {
  for (int block = 0; block < 12; ++block) blocks->push_back(torch::nn::Linear(16, 16));
  register_module("blocks", blocks);
  register_module("head", head);
}

torch::Tensor NetImpl::forward(torch::Tensor x) {
  for (const auto& block : *blocks) x = x + torch::tanh(block->as<torch::nn::Linear>()->forward(x));
  return head->forward(x);
}
