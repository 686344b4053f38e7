#pragma once

#include <optional>

#include "runtime_probe/analysis/run.h"

// The probe's own cost, from comparing the timed steps with those before CUPTI was attached.
namespace trainlint::probe {

/// The median of those steps on the host's clock, or their mean if a few take most of the time.
std::optional<double> untraced_step_ms(const Run& run);

/// What tracing adds to each CUDA call.
struct ProbeCost {
  Nanoseconds ordinary = 0;
  Nanoseconds in_backward = 0;
};

/// Takes the host's time per timed step without its waits.
ProbeCost probe_cost_per_call(const Run& run, double traced_host_ms);

}  // namespace trainlint::probe
