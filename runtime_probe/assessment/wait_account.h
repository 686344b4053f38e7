#pragma once

#include <span>

#include "runtime_probe/assessment/assessment.h"
#include "runtime_probe/verdicts/source_map.h"

namespace trainlint::probe {

/// Adds one process's waits that have no finding and, if it is the slowest, what its waits save
/// together. `usable` holds the indices of the findings whose files are as they were in the run.
void account_for_waits(const Analysis& analysis, const SourceMap& sources,
                       std::span<const size_t> usable, Assessment& assessment);

}  // namespace trainlint::probe
