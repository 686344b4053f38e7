#pragma once

#include <span>

#include "runtime_probe/analysis/run.h"

namespace trainlint::probe {

/// Sets the part of the step that each of the run's calls belongs to.
void assign_parts(const Run& run, std::span<Call> calls);

}  // namespace trainlint::probe
