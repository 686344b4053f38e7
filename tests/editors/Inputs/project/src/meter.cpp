#include "meter.h"

void Meter::add(const at::Tensor& loss) {
  total += loss.item<float>();
#ifdef KEEP_LOSSES
  loss.cpu();
#endif
}
