#pragma once

#include <vector>

#include "analyzer/analysis/facts/facts.h"

namespace trainlint::analysis {

/// A clock reading as the user sees it: for a timer class, the call to it.
struct TimerEnd {
  Site site;
  ScopeId scope = 0;
  Tick tick = 0;
};

/// A measured interval of host time, and what the GPU had to do with it.
struct Timer {
  TimerEnd start;
  TimerEnd stop;
  /// Work was queued inside it and may still be running at the stop.
  bool stops_early = false;
  /// It holds little but a wait, for work that was queued before it started.
  bool shows_earlier_work = false;
  /// The work in question and, for the second case, the wait. Null if from an earlier pass.
  const Operation* work = nullptr;
  const Operation* wait = nullptr;
};

/// Whether a clock reading, a read-back or other streams depend on this explicit wait in a step.
bool is_needed_wait(const Facts& facts, const BatchLoop& step, const Operation& wait);

/// The run's intervals, apart from those that only throttle something.
std::vector<Timer> find_timers(const Facts& facts);

}  // namespace trainlint::analysis
