#include "app/metrics.h"

void Metrics::add(const torch::Tensor& loss) {
  total_ += loss.item<float>();
}
