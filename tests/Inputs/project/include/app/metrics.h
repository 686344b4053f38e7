#pragma once
#include <torch/torch.h>

class Metrics {
 public:
  void add(const torch::Tensor& loss);

 private:
  float total_ = 0;
};
