#pragma once

#include <string_view>
#include <vector>

#include "runtime_probe/assessment/assessment.h"

namespace trainlint::probe {

/// The changes that pay, by what they are expected to gain.
std::vector<NextStep> rank_next_steps(const Assessment& assessment);

/// What to do about a rule's finding, in a few words.
std::string_view remedy_for(std::string_view rule);

}  // namespace trainlint::probe
