#pragma once

#include <vector>

#include "analyzer/analysis/facts/facts.h"

namespace trainlint::analysis {

/// A loop in a step, each of whose passes takes one parameter, gradient or buffer from a list.
struct ParameterLoop {
  ScopeId scope = 0;
  /// What it gives the GPU on every step.
  std::vector<const Operation*> launches;
};

std::vector<ParameterLoop> find_parameter_loops(const Facts& facts, const BatchLoop& step);

}  // namespace trainlint::analysis
