#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime_probe/analysis/memory.h"
#include "runtime_probe/analysis/profile.h"
#include "runtime_probe/analysis/step_time.h"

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
  StepTime time;
  std::optional<Summary> summary;  ///< Nothing for the stopwatch.
  std::optional<Memory> memory;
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
  std::vector<Change> lines;  ///< Largest change first; empty unless both runs are full traces.
  std::vector<Change> kernels;
  std::vector<Change> ranges;

  [[nodiscard]] double change_ms() const { return second.time.ms - first.time.ms; }
  /// A smaller change could come from measuring one program twice.
  [[nodiscard]] double noise_ms() const;
  /// Whether the second run is slower by more than `share` of the first, and beyond the noise.
  [[nodiscard]] bool is_slower_by(double share) const;
  /// One time holds the cost of tracing and the other does not.
  [[nodiscard]] bool mixes_kinds() const {
    return first.summary.has_value() != second.summary.has_value();
  }
};

/// Throws Error if a run has no timed steps.
Comparison compare(const NamedTrace& first, const NamedTrace& second);

}  // namespace trainlint::probe
