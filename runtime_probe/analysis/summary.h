#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/analysis/replay.h"
#include "runtime_probe/analysis/run.h"
#include "runtime_probe/analysis/waits.h"

namespace trainlint::probe {

/// What would set the step's pace if the host never waited.
enum class Bound : uint8_t { kGpu, kLaunches, kInput };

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

/// A run, with what every verdict and report derives from it.
struct Analysis {
  Analysis(const Trace& trace, const Process& process);

  [[nodiscard]] bool has_steps() const { return run.timed().count > 0; }

  Run run;
  Replay replay;
  std::vector<Wait> waits;  ///< Of the timed steps.
  Summary summary;
};

std::vector<Analysis> analyze(const Trace& trace);
/// The one that holds the others up; null if none has timed steps.
const Analysis* slowest(std::span<const Analysis> analyses);

std::string_view describe(Bound bound);
/// "0.42 ms", with as many digits as are worth reading.
std::string format_ms(double ms);
std::string format_percent(double share);
/// "1 wait", "2 waits", "0.5 waits".
std::string format_count(double count, std::string_view noun);

}  // namespace trainlint::probe
