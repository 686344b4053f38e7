#include "runtime_probe/verdicts/intervals.h"

#include <algorithm>
#include <map>
#include <span>

namespace trainlint::probe {
namespace {

using Readings = std::span<const HostEvent* const>;

/// Compilers put a destructor's call on the line that leaves the scope.
bool leaves_scope(std::string_view line) {
  const auto has = [&](std::string_view word) { return line.find(word) != std::string_view::npos; };
  return line.empty() || has("}") || has("return") || has("continue") || has("break");
}

/// The reading in the destructor of the scope timer that took `start`, if it is one.
const HostEvent* scope_end(const Case& at, const HostEvent& start, Readings later) {
  const std::vector<Frame>& opening = at.run().stack(start.stack).frames;
  const auto declaration = std::ranges::find_if(
      opening, [&](const Frame& frame) { return at.statement().holds(frame); });
  if (declaration == opening.begin() || declaration == opening.end()) {
    return nullptr;
  }
  const auto callers = opening.end() - declaration - 1;
  int open_timers = 1;
  for (const HostEvent* reading : later) {
    const std::vector<Frame>& frames = at.run().stack(reading->stack).frames;
    if (reading->thread != start.thread || std::ssize(frames) < callers + 2 ||
        !std::equal(declaration + 1, opening.end(), frames.end() - callers) ||
        frames.front().file != opening.front().file) {
      continue;
    }
    if (reading->stack == start.stack) {
      return nullptr;
    }
    const Frame& here = frames.end()[-callers - 1];
    if (here.file != declaration->file || here.line < declaration->line) {
      continue;
    }
    const bool same_constructor = std::ranges::find(frames, declaration[-1]) != frames.end();
    if (same_constructor && frames.end()[-callers - 2] == declaration[-1]) {
      ++open_timers;
    } else if (!same_constructor && leaves_scope(at.run().source_line(here)) &&
               --open_timers == 0) {
      return reading;
    }
  }
  return nullptr;
}

std::vector<Interval> scope_intervals(const Case& at, Readings readings) {
  std::vector<Interval> intervals;
  for (size_t index = 0; index < readings.size(); ++index) {
    if (const HostEvent* stop = scope_end(at, *readings[index], readings.subspan(index + 1))) {
      intervals.push_back({readings[index], stop});
    }
  }
  return intervals;
}

std::vector<Interval> paired_intervals(const Case& at, const Place& start, Readings readings) {
  std::vector<Interval> paired;
  std::vector<Interval> unpaired;
  std::map<uint32_t, const HostEvent*> started;
  for (const HostEvent* reading : readings) {
    const Stack& stack = at.run().stack(reading->stack);
    const HostEvent*& last_start = started[reading->thread];
    if (at.statement().is_on(stack)) {
      (last_start != nullptr ? paired : unpaired).push_back({last_start, reading});
      last_start = nullptr;
    }
    if (start.is_on(stack)) {
      last_start = reading;
    }
  }
  return paired.empty() ? unpaired : paired;
}

}  // namespace

std::vector<Interval> timer_intervals(const Case& at) {
  std::vector<const HostEvent*> readings;
  for (const HostEvent& event : at.run().process().host) {
    if (event.kind == HostKind::kClock) {
      readings.push_back(&event);
    }
  }
  const Place start = at.site("timer-start");
  if (start.holds({at.statement().file, at.finding().line})) {
    if (auto intervals = scope_intervals(at, readings); !intervals.empty()) {
      return intervals;
    }
  }
  return paired_intervals(at, start, readings);
}

}  // namespace trainlint::probe
