#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "runtime_probe/analysis/median.h"
#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/intervals.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

// Above a launch's latency and the error in aligning the GPU's clock with the host's.
constexpr Nanoseconds kTolerance = 30'000;

/// What the GPU did around one interval.
struct Measurement {
  Nanoseconds said = 0;       ///< By the timer.
  Nanoseconds gpu = 0;        ///< Taken by the work queued inside.
  Nanoseconds pending = 0;    ///< From the stop until that work ended.
  Nanoseconds inherited = 0;  ///< Spent inside waiting for work from before the start.
  bool waited_last = true;    ///< Nothing was queued after the last wait.
};

/// When the work that `calls` queued last was done.
Nanoseconds end_of_work(std::span<const Call> calls) {
  const auto last = std::find_if(calls.rbegin(), calls.rend(), [](const Call& call) {
    return call.in_step && !call.work.empty();
  });
  return last != calls.rend() ? last->work.back()->end : 0;
}

Measurement measure(const Run& run, const Interval& interval) {
  // The program's own reading comes right after the probe has noted it.
  const Nanoseconds start = interval.start != nullptr ? interval.start->end : 0;
  const Nanoseconds stop = interval.stop->end;
  const Nanoseconds earlier_work_end = end_of_work(run.calls_between(0, start));
  Measurement result{.said = stop - start};
  for (const Call& call : run.calls_between(start, stop)) {
    if (call.event->thread != interval.stop->thread && !call.in_backward) {
      continue;
    }
    result.gpu += call.gpu_time();
    for (const GpuEvent* work : call.work) {
      result.pending = std::max(result.pending, work->end - stop);
      result.waited_last = false;
    }
    if (blocks(run, call)) {
      result.waited_last = true;
      result.inherited = std::max(result.inherited,
                                  std::min(earlier_work_end, call.event->end) - call.event->begin);
    }
  }
  return result;
}

/// Those from timed steps if there are any, since the probe disturbs the others.
std::vector<Interval> usable_intervals(const Case& at) {
  const Steps& timed = at.run().timed();
  const auto step_of = [&](const Interval& interval) {
    return at.run().step_at(interval.stop->begin);
  };
  std::vector<Interval> intervals = timer_intervals(at);
  std::erase_if(intervals, [&](const Interval& interval) {
    return step_of(interval) >= timed.first + timed.count;
  });
  const auto is_early = [&](const Interval& interval) { return step_of(interval) < timed.first; };
  if (!std::ranges::all_of(intervals, is_early)) {
    std::erase_if(intervals, is_early);
  }
  return intervals;
}

std::string typical(std::span<const Measurement> measurements, Nanoseconds Measurement::* field) {
  std::vector<Nanoseconds> values;
  for (const Measurement& measurement : measurements) {
    values.push_back(measurement.*field);
  }
  return format_ms(to_ms(median(values)));
}

}  // namespace

Judgement judge_unsynced_timer(const Case& at) {
  const std::vector<Interval> intervals = usable_intervals(at);
  if (intervals.empty()) {
    return at.unseen();
  }
  std::vector<Measurement> early;
  std::vector<Measurement> inflated;
  bool always_waited = true;
  for (const Interval& interval : intervals) {
    const Measurement measurement = measure(at.run(), interval);
    always_waited = always_waited && measurement.waited_last;
    if (measurement.pending > kTolerance) {
      early.push_back(measurement);
    }
    if (measurement.inherited > kTolerance) {
      inflated.push_back(measurement);
    }
  }
  const bool start_seen = intervals.front().start != nullptr;
  if (!early.empty() && early.size() >= inflated.size()) {
    const std::string comparison =
        start_seen
            ? fmt::format("the timer said {} for work that took the GPU {} and",
                          typical(early, &Measurement::said), typical(early, &Measurement::gpu))
            : "the timer started before the window, and the work";
    return {Verdict::kConfirmed,
            fmt::format("GPU work was pending at {} of {} readings: {} ended {} after the reading",
                        early.size(), intervals.size(), comparison,
                        typical(early, &Measurement::pending))};
  }
  if (!inflated.empty()) {
    return {Verdict::kConfirmed,
            fmt::format("earlier GPU work was pending at {} of {} starts: the timer said {}, of "
                        "which {} was waiting for that; its own work took the GPU {}",
                        inflated.size(), intervals.size(), typical(inflated, &Measurement::said),
                        typical(inflated, &Measurement::inherited),
                        typical(inflated, &Measurement::gpu))};
  }
  if (!always_waited) {
    return {Verdict::kInconclusive,
            "nothing waits for the GPU before the reading, but in this run the GPU kept up with "
            "the host, so the timer was right"};
  }
  if (!start_seen) {
    return {Verdict::kInconclusive,
            "no GPU work was pending at the stop, but the start was before the window"};
  }
  return {Verdict::kRefuted,
          fmt::format("no GPU work was pending in any of {}",
                      format_count(static_cast<double>(intervals.size()), "interval"))};
}

}  // namespace trainlint::probe
