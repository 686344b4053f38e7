// The head was sized for smaller feature maps.

#include "harm.h"

namespace {

torch::Tensor run(bool mended) {
  torch::nn::Linear head(mended ? 500 : 320, 10);
  return head(torch::ones({8, 20, 5, 5}).flatten(1));
}

}  // namespace

int main() {
  run(/*mended=*/true);
  try {
    run(/*mended=*/false);
  } catch (const c10::Error& error) {
    std::cout << "with the fault: " << first_line(error) << '\n';
    return 0;
  }
  return 1;
}
