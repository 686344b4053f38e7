#pragma once

#include <string>
#include <vector>

#include "analyzer/pipeline/lint.h"
#include "analyzer/pipeline/rule_policy.h"

namespace trainlint::pipeline {

struct Checked {
  rules::Results results;
  std::vector<std::string> unknown_functions;  ///< Hints on the configuration's names.
};

/// What the rules find in the units. It comes from the cache, and no IR is unpacked, if this build
/// last ran the same rules over the same code.
Checked check_units(std::vector<driver::ParsedUnit>& units, const Rules& rules,
                    const project::Configuration& configuration, const Request& request,
                    project::Cache& cache);

}  // namespace trainlint::pipeline
