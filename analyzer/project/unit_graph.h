#pragma once

#include <cstddef>
#include <vector>

#include "analyzer/project/token_index.h"
#include "analyzer/project/unit_plan.h"

namespace trainlint::project {

/// Says which units can change a finding in the `selected` ones: their callers that can reach
/// LibTorch, and everything that those need. It errs towards too many.
std::vector<bool> units_that_matter(const std::vector<UnitPlan>& units,
                                    const std::vector<bool>& selected, TokenIndex& index);

}  // namespace trainlint::project
