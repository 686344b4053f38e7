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

/// All that making these edits takes: they, the #include lines that they need, and a copy of the
/// remedies header where none is at hand.
FileChanges file_changes(const std::vector<Edit>& edits, const Report& report);

}  // namespace trainlint::report
