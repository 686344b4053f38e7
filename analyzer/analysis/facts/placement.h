#pragma once

#include "analyzer/analysis/facts/facts.h"

// Proving where a tensor is. The speed rules take a flag as set and a loader's batch as on the
// CPU; an error needs more than that.
namespace trainlint::analysis {

/// What put the tensor on its device, if it is there on a real path to `user`. Nothing if that
/// rests on a guess, or on a flag that `user` may depend on too.
std::optional<Birth> proven_placement(const Facts& facts, const Tensor& tensor, ScopeId user,
                                      Tick tick);

}  // namespace trainlint::analysis
