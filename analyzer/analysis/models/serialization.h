#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// `torch::load` and `torch::jit::load`.
Modelled load(Context& context, const Call& call);
Modelled save(Context& context, const Call& call);
/// `torch::jit::freeze` and its kin.
Modelled freeze(Context& context, const Call& call);

}  // namespace trainlint::analysis
