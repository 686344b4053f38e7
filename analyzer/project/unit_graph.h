#pragma once

#include <cstddef>
#include <vector>

#include "analyzer/project/token_index.h"
#include "analyzer/project/unit_plan.h"

namespace trainlint::project {

/// Says which units can change a finding in the `selected` ones: their callers that can reach
/// LibTorch, what those need to reach it, and the host code that all these call themselves or that
/// reads a clock for them. Host code further away is left unread.
std::vector<bool> units_that_matter(const std::vector<UnitPlan>& units,
                                    const std::vector<bool>& selected, TokenIndex& index);

}  // namespace trainlint::project
