#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "analyzer/pipeline/lint.h"

namespace trainlint::fix {

struct Settings {
  bool unsafe = false;
  bool write = true;
};

struct Outcome {
  report::Report report;  ///< Of the code as it is after the fixes.
  size_t fixes = 0;
  size_t files = 0;
  std::string diff;                  ///< Made only where nothing is written.
  std::vector<std::string> notices;  ///< Fixes that were taken back, and files that were skipped.
};

using Lint = std::function<report::Report(const pipeline::Request&)>;

/// Edits copies in memory and lints them again until no fix is left, and only then writes. A fix
/// that leaves its finding or brings an error is taken back. Throws Error.
Outcome apply_fixes(const pipeline::Request& request, const Settings& settings, const Lint& lint);

}  // namespace trainlint::fix
