#pragma once

#include <vector>

#include "runtime_probe/verdicts/case.h"

namespace trainlint::probe {

/// Two clock readings that a timer subtracts.
struct Interval {
  const HostEvent* start = nullptr;  ///< Null if it was read before the window opened.
  const HostEvent* stop = nullptr;
};

/// The intervals of the timer that a finding stands on.
std::vector<Interval> timer_intervals(const Case& at);

}  // namespace trainlint::probe
