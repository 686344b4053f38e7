// A training loop that runs its argument on every step, with `loss` on the GPU.
#pragma once
#include <torch/torch.h>

#define TRAIN(statement)                                                           \
  auto weight = torch::randn({4}, torch::device(torch::kCUDA).requires_grad(true)); \
  for (int step = 0; step < 100; ++step) {                                         \
    auto loss = (weight * weight).sum();                                           \
    loss.backward();                                                               \
    statement;                                                                     \
  }
