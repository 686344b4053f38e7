#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/report/report.h"

namespace trainlint::report {

struct FileChange {
  bool is_new = false;
  std::vector<Edit> edits;  ///< In order, and without overlaps.
};

/// By path.
using FileChanges = std::map<std::string, FileChange>;

/// The copy that a fix in this file includes: one beside it or above it, else its project's.
std::string remedies_header_for(const std::string& file, const Report& report);

/// All that making these edits takes: they, the #include lines that they need, and a copy of the
/// remedies header where none is at hand, or in place of an earlier release's.
FileChanges file_changes(const std::vector<Edit>& edits, const Report& report);

}  // namespace trainlint::report
