#pragma once

#include <string>

#include "runtime_probe/analysis/comparison.h"

namespace trainlint::probe {

std::string render_diff(const Comparison& comparison);

}  // namespace trainlint::probe
