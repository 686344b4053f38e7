#pragma once

#include <llvm/ADT/DenseMap.h>

#include "analyzer/analysis/facts/host_values.h"

namespace trainlint::analysis {

using Invariants = llvm::DenseMap<const Operation*, Steadiness>;

/// The step's operations whose result is the same on every pass, or for as long as sizes are.
Invariants invariant_operations(const Facts& facts, const BatchLoop& step);

/// Whether it is a sine or a cosine, or is computed from one within the step, as a positional
/// encoding is.
bool is_periodic(const Facts& facts, const Invariants& invariants, const Operation& operation);

/// Where the step makes or resizes the call's input to a size that may change; it has no node if
/// there is no such place.
Site where_size_varies(const Facts& facts, const BatchLoop& step, const ModelCall& call);

}  // namespace trainlint::analysis
