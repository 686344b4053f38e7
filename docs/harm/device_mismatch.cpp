// Noise is made on the CPU and added to a batch on the GPU.

#include "harm.h"

namespace {

torch::Tensor run(bool mended) {
  const torch::Tensor batch = torch::ones({32, 16}, torch::kCUDA);
  if (mended) return batch + torch::randn({32, 16}, batch.options());
  return batch + torch::randn({32, 16});
}

}  // namespace

int main() {
  constexpr int kNoGpu = 77;
  if (!torch::cuda::is_available()) return kNoGpu;
  run(/*mended=*/true);
  try {
    run(/*mended=*/false);
  } catch (const c10::Error& error) {
    std::cout << "with the fault: " << first_line(error) << '\n';
    return 0;
  }
  return 1;
}
