#pragma once

#include <vector>

#include "analyzer/report/report.h"

// Findings that one edit mends together.
namespace trainlint::report {

/// Points each finding at the first of its rule and level that has the same cause.
void link_causes(std::vector<Finding>& findings);

/// The first of each cause, with a note for each of the others.
std::vector<Finding> one_per_cause(const std::vector<Finding>& findings);

}  // namespace trainlint::report
