#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime_probe/analysis/analysis.h"

namespace trainlint::probe {

/// Part of a step, in milliseconds.
struct Cost {
  std::string label;
  double busy_ms = 0;
  double idle_ms = 0;
  double host_ms = 0;
  double count = 0;
  Frame place;                  ///< Of a source line.
  bool is_work_before = false;  ///< The program's own work on the way to that line.

  [[nodiscard]] double total_ms() const { return busy_ms + idle_ms; }
  Cost& operator+=(const Cost& other);
};

/// The keys are alike in runs of different builds and machines.
using Costs = std::map<std::string, Cost>;

/// Costliest first.
std::vector<Cost> ranked(const Costs& costs);

/// One for each Part, in order. They add up to the step.
std::vector<Cost> costs_by_part(const Analysis& analysis);
/// The step's Breakdown by source line. Lines are known by their text, which survives edits.
Costs costs_by_line(const Analysis& analysis);
/// For each NVTX range, the GPU work that was queued inside it.
Costs costs_by_range(const Analysis& analysis);
Costs costs_by_kernel(const Analysis& analysis);

}  // namespace trainlint::probe
