#pragma once

#include <map>
#include <string>

#include "runtime_probe/analysis/analysis.h"

namespace trainlint::probe {

/// Part of a step, in milliseconds.
struct Cost {
  std::string label;
  double busy_ms = 0;
  double idle_ms = 0;
  double count = 0;

  [[nodiscard]] double total_ms() const { return busy_ms + idle_ms; }
};

/// The keys are alike in runs of different builds and machines.
using Costs = std::map<std::string, Cost>;

/// Splits the step among source lines: the GPU work that each queued, and the idle time that each
/// left by waiting or by launching late. Lines are known by their text, which survives edits.
Costs costs_by_line(const Analysis& analysis);
/// For each NVTX range, the GPU work that was queued inside it.
Costs costs_by_range(const Analysis& analysis);
Costs costs_by_kernel(const Analysis& analysis);

}  // namespace trainlint::probe
