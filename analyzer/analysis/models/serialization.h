#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// Saving, loading and freezing; nothing for any other of LibTorch's functions.
std::optional<Value> call_serialization_function(Context& context, const Call& call);

}  // namespace trainlint::analysis
