#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "runtime_probe/analysis/run.h"

namespace trainlint::probe {

/// A stretch of the stepping thread's time, in a CUDA call or on the way to one.
struct Stretch {
  Nanoseconds begin = 0;
  Nanoseconds end = 0;
  Part part = Part::kOther;
  uint32_t stack = 0;
  /// Too long for dispatching an op: the program's own work, somewhere before the stack's line.
  bool is_own_work = false;
};

/// They follow each other without gaps, from the first CUDA call to the last.
std::vector<Stretch> host_stretches(const Run& run);

/// Totals over the timed steps.
struct Times {
  Nanoseconds host = 0;
  Nanoseconds gpu = 0;   ///< Without what overlaps earlier work.
  Nanoseconds idle = 0;  ///< The GPU's idle time while the host was here.
  size_t launches = 0;
};

/// Splits the timed steps as the GPU lived them: its work goes to the call that queued it, and its
/// idle time to what the host was doing meanwhile. So `gpu + idle` adds up to the steps, and a wait
/// for a busy GPU costs nothing.
struct Breakdown {
  std::map<Part, Times> parts;
  std::map<uint32_t, Times> stacks;
  std::map<uint32_t, Times> work_before_stacks;
};

Breakdown break_down(const Run& run);

}  // namespace trainlint::probe
