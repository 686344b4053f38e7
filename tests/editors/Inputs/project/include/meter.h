#pragma once
#include <ATen/core/Tensor.h>

struct Meter {
  void add(const at::Tensor& loss);
  void peak(const at::Tensor& loss) {
    highest = std::max(highest, loss.item<double>());
  }
  double total = 0;
  double highest = 0;
};

template <typename Number>
Number read(const at::Tensor& value) {
  return value.item<Number>();
}
