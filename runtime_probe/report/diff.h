#pragma once

#include <string>

#include "runtime_probe/analysis/comparison.h"

namespace trainlint::probe {

std::string render_diff(const Comparison& comparison);
/// The outcome of --fail-over, in one line.
std::string render_gate(const Comparison& comparison, double allowed_share);

}  // namespace trainlint::probe
