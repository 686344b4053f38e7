// Doubles are wrapped with from_blob's default dtype, which is float.

#include <vector>

#include "harm.h"

namespace {

double mean(bool mended) {
  std::vector<double> volts(256, 3.5);
  const torch::Tensor tensor = mended ? torch::from_blob(volts.data(), {256}, torch::kDouble)
                                      : torch::from_blob(volts.data(), {256});
  return tensor.mean().item<double>();
}

}  // namespace

int main() {
  return compare_values("the mean of readings of 3.5", mean(/*mended=*/false),
                        mean(/*mended=*/true), 3.5);
}
