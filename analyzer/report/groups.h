#pragma once

#include <vector>

#include "rules/finding.h"

namespace trainlint::report {

/// Findings of one rule and level that call for the same remedy, in the order of their places.
using Group = std::vector<const Finding*>;

/// The most important groups come first, then those of the rules that the catalogue lists first,
/// then the largest.
std::vector<Group> group_findings(const std::vector<Finding>& findings);

}  // namespace trainlint::report
