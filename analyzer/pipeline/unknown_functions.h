#pragma once

#include <string>
#include <vector>

#include "analyzer/analysis/input.h"

namespace trainlint::pipeline {

/// A hint for each step function that no unit defines, and each waiting function that none calls.
std::vector<std::string> hints_on_unknown_functions(const analysis::Input& input);

}  // namespace trainlint::pipeline
