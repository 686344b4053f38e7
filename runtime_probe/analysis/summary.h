#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "runtime_probe/analysis/replay.h"
#include "runtime_probe/analysis/run.h"
#include "runtime_probe/analysis/waits.h"

namespace trainlint::probe {

/// What would set the step's pace if the host never waited.
enum class Bound : uint8_t { kGpu, kLaunches, kInput };

/// Some steps hold far more than the others, as with self-play or validation between updates.
struct Unevenness {
  double usual_ms = 0;
  size_t long_steps = 0;
  double long_ms = 0;  ///< Their mean.
  double share = 0;    ///< Of all the time, what they take beyond a usual step.
};

/// Means over the timed steps.
struct Summary {
  double step_ms = 0;
  /// Before CUPTI was attached; unknown where the host runs ahead of the GPU.
  std::optional<double> plain_step_ms;
  double gpu_busy_ms = 0;
  double launches = 0;
  double waits = 0;
  double launching_ms = 0;
  double input_ms = 0;  ///< Long stretches of host work, or uploads if those take longer.
  Bound bound = Bound::kGpu;
  std::optional<Unevenness> uneven;

  [[nodiscard]] double share(double ms) const { return step_ms > 0 ? ms / step_ms : 0; }
};

/// One item of GPU work in the timed steps, and its part of the step.
struct Slice {
  const Call* call = nullptr;
  const GpuEvent* work = nullptr;
  Nanoseconds idle_from = 0;
  Nanoseconds idle = 0;  ///< The time before it in which the GPU did nothing.
  Nanoseconds busy = 0;  ///< Without what overlaps earlier work.
};

/// In the GPU's order. Their idle and busy times add up to the timed steps.
std::vector<Slice> slice_timed_steps(const Run& run);

/// How long each timed step took on the GPU, idle time included.
std::vector<Nanoseconds> step_lengths(const Run& run);

Summary summarize(const Run& run, const Replay& replay, std::span<const Wait> waits);

std::string_view describe(Bound bound);

}  // namespace trainlint::probe
