#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "runtime_probe/trace/trace.h"

namespace trainlint::probe {

/// The mean time of a step, and how sure it is.
struct StepTime {
  double ms = 0;
  double error_ms = 0;  ///< Half of the mean's 95% confidence interval.
  /// How far the same program may come out from this when it is measured again. One run cannot
  /// show how the host's speed drifts between runs, so this is more than its error.
  double noise_ms = 0;
  size_t steps = 0;
  size_t runs = 1;
};

/// The laps must be consecutive, and there must be one.
StepTime time_of_laps(std::span<const Lap> laps);

/// Nothing unless the stopwatch timed some of its steps.
std::optional<StepTime> stopwatch_time(const Process& process);

struct StopwatchResult {
  StepTime time;  ///< Over all runs, each as fast as its slowest process.
  const Process* slowest = nullptr;
};

std::optional<StopwatchResult> read_stopwatch(const Trace& trace);

}  // namespace trainlint::probe
