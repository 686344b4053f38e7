#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime_probe/verdicts/case.h"

namespace trainlint::probe {

/// A chance for speed that a trace shows without the linter.
struct RunFinding {
  Finding finding;
  Judgement judgement;
};

/// For each rule, what the linter's confirmed findings save together, in ms per step.
using KnownSavings = std::map<std::string, double, std::less<>>;

/// The confirmed ones, whether they pay or not, but none that the linter's mostly account for.
std::vector<RunFinding> find_in_run(const Analysis& analysis, const SourceMap& sources,
                                    const KnownSavings& known);

}  // namespace trainlint::probe
