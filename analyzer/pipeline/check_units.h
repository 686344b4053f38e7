#pragma once

#include <string>
#include <vector>

#include "analyzer/analysis/input.h"
#include "analyzer/pipeline/lint.h"
#include "analyzer/pipeline/rule_policy.h"
#include "rules/results.h"

namespace trainlint::pipeline {

struct Checked {
  rules::Results results;
  std::vector<std::string> unknown_functions;   ///< Hints on the configuration's names.
  std::vector<SourcePosition> failed_programs;  ///< The unfinished ones that gave no result.
  size_t program_count = 0;
  size_t analyzed_count = 0;  ///< The other programs came from the cache.
};

/// What the rules find in the units; `input` has all but those. No IR is unpacked if this build
/// last ran the same rules over the same code. Otherwise only the programs that can see a change
/// are analyzed.
Checked check_units(std::vector<driver::ParsedUnit>& units, analysis::Input input,
                    const Rules& rules, const Request& request, project::Cache& cache);

}  // namespace trainlint::pipeline
