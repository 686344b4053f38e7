#pragma once

#include <span>
#include <vector>

#include "runtime_probe/analysis/breakdown.h"
#include "runtime_probe/analysis/summary.h"

namespace trainlint::probe {

/// A run, with what every verdict and report derives from it.
struct Analysis {
  Analysis(const Trace& trace, const Process& process);

  [[nodiscard]] bool has_steps() const { return run.timed().count > 0; }

  Run run;
  Replay replay;
  std::vector<Wait> waits;  ///< Of the timed steps.
  Summary summary;
  Breakdown breakdown;
};

std::vector<Analysis> analyze(const Trace& trace);
/// The one that holds the others up; null if none has timed steps.
const Analysis* slowest(std::span<const Analysis> analyses);

}  // namespace trainlint::probe
