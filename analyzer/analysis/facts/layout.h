#pragma once

#include "analyzer/analysis/facts/facts.h"

namespace trainlint::analysis {

/// Whether the call runs convolutions in NCHW that channels-last would speed up.
bool runs_in_nchw(const Run& run, const ModelCall& call);

}  // namespace trainlint::analysis
