#pragma once

#include "analyzer/analysis/shapes/sizing.h"

namespace trainlint::analysis {

/// Fills in the device, dtype, layout, shape and memory that `operation.op` gives its result.
void describe_result(const Sizing& call, Operation& operation);

}  // namespace trainlint::analysis
