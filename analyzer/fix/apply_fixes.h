#pragma once

#include <string>
#include <vector>

#include "analyzer/fix/fixer.h"

namespace trainlint::fix {

struct Settings {
  bool unsafe = false;
  bool write = true;
  Choice among = all_fixes();  ///< Narrows the safe or unsafe fixes further.
};

struct Outcome {
  report::Report report;  ///< Of the code as it is after the fixes.
  Patch patch;
  std::vector<std::string> new_files;
  std::map<std::string, std::string> skipped;  ///< Files that could not be written, and why.
  Diff diff;                                   ///< Made only where nothing is written.
};

/// What --fix and --diff do. Throws Error.
Outcome apply_fixes(const pipeline::Request& request, const Settings& settings, const Lint& lint);

}  // namespace trainlint::fix
