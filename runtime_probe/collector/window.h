#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "runtime_probe/trace/kinds.h"

namespace trainlint::probe {

struct WindowSettings {
  uint64_t warmup_steps = 0;
  uint64_t timed_steps = 0;
  uint64_t duration_ns = 0;
  uint64_t least_duration_ns = 0;  ///< More steps are timed until this has passed.
  bool stopwatch = false;          ///< The timed steps are plain ones, and there are no others.
};

/// The schedule of phases. Each ends after its number of steps or its share of the duration.
class Window {
 public:
  explicit Window(const WindowSettings& settings);

  /// Returns the phase of the step that starts at `now`.
  Phase start_step(uint64_t now);
  /// When to give up on the next step, as in a long validation pass.
  [[nodiscard]] uint64_t deadline() const;

 private:
  struct Stage {
    Phase phase;
    uint64_t steps;
    uint64_t duration_ns;
    uint64_t least_duration_ns = 0;
  };

  std::vector<Stage> stages_;
  size_t stage_ = 0;
  uint64_t steps_in_stage_ = 0;
  uint64_t stage_start_ = 0;
  uint64_t step_start_ = 0;
  uint64_t longest_step_ = 0;
};

}  // namespace trainlint::probe
