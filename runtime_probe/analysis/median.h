#pragma once

#include <algorithm>
#include <vector>

#include "runtime_probe/trace/trace.h"

namespace trainlint::probe {

/// 0 for no values.
inline Nanoseconds median(std::vector<Nanoseconds> values) {
  if (values.empty()) {
    return 0;
  }
  const auto middle = values.begin() + static_cast<std::ptrdiff_t>(values.size() / 2);
  std::ranges::nth_element(values, middle);
  return *middle;
}

}  // namespace trainlint::probe
