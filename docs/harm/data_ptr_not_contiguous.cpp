// A transposed matrix is copied out as if it were flat.

#include <array>
#include <cstring>

#include "harm.h"

namespace {

double second_element(bool mended) {
  const torch::Tensor turned = torch::arange(6, torch::kFloat).view({2, 3}).t();
  const torch::Tensor packed = turned.contiguous();
  std::array<float, 6> flat{};
  if (mended) {
    std::memcpy(flat.data(), packed.data_ptr<float>(), sizeof(flat));
  } else {
    std::memcpy(flat.data(), turned.data_ptr<float>(), sizeof(flat));
  }
  return flat[1];
}

}  // namespace

int main() {
  return compare_values("the element after 0 in [[0, 3], [1, 4], [2, 5]]",
                        second_element(/*mended=*/false), second_element(/*mended=*/true), 3);
}
