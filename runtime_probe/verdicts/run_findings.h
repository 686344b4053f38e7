#pragma once

#include <string>
#include <vector>

#include "runtime_probe/verdicts/case.h"

namespace trainlint::probe {

/// A chance for speed that a trace shows without the linter.
struct RunFinding {
  Finding finding;
  Judgement judgement;
};

/// The confirmed ones, whether they pay or not, but none that one of `known` rules has reported.
std::vector<RunFinding> find_in_run(const Analysis& analysis, const SourceMap& sources,
                                    const std::vector<std::string>& known);

}  // namespace trainlint::probe
