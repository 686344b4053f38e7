#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime_probe/analysis/profile.h"

namespace trainlint::probe {

struct NamedTrace {
  std::string name;
  Trace trace;
};

/// One side of a comparison. Of several processes, it describes the slowest.
struct ComparedRun {
  std::string name;
  std::string label;  ///< Of that process.
  size_t processes = 0;
  Summary summary;
  std::map<std::string, std::string> versions;
  std::vector<std::string> problems;
};

/// One line, kernel or range in both runs. A run that lacks it has a cost with no label.
struct Change {
  Cost first;
  Cost second;

  [[nodiscard]] double ms() const { return second.total_ms() - first.total_ms(); }
};

/// How the second run differs from the first. It holds no reference to the traces.
struct Comparison {
  ComparedRun first;
  ComparedRun second;
  std::vector<Change> lines;  ///< Each list has the largest change first.
  std::vector<Change> kernels;
  std::vector<Change> ranges;

  [[nodiscard]] double change_ms() const { return second.summary.step_ms - first.summary.step_ms; }
};

/// Throws Error if a run has no timed steps.
Comparison compare(const NamedTrace& first, const NamedTrace& second);

}  // namespace trainlint::probe
