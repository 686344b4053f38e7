// A tensor over a local vector is returned, and the next vector gets its memory.

#include <vector>

#include "harm.h"

namespace {

torch::Tensor ones(bool mended) {
  std::vector<float> row(256, 1);
  const torch::Tensor tensor = torch::from_blob(row.data(), {256});
  return mended ? tensor.clone() : tensor;
}

double last_of_ones(bool mended) {
  const torch::Tensor tensor = ones(mended);
  const std::vector<float> next(256, 7);
  return tensor.data_ptr<float>()[255] * next[0] / 7;
}

}  // namespace

int main() {
  return compare_values("a row of ones ends in", last_of_ones(/*mended=*/false),
                        last_of_ones(/*mended=*/true), 1);
}
