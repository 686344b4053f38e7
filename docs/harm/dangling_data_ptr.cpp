// A pointer outlives the temporary that it points into, and a later vector gets its memory.

#include <vector>

#include "harm.h"

namespace {

double doubled_one(bool mended) {
  const torch::Tensor ones = torch::ones({1 << 12});
  const torch::Tensor kept = ones * 2;
  if (mended) return kept.data_ptr<float>()[100];
  std::vector<std::vector<float>> later(64);
  const float* values = (ones * 2).data_ptr<float>();

  for (std::vector<float>& buffer : later) buffer.assign(1 << 10, 7);
  return values[2000];
}

}  // namespace

int main() {
  return compare_values("twice one", doubled_one(/*mended=*/false), doubled_one(/*mended=*/true),
                        2);
}
