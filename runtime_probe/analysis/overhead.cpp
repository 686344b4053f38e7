#include "runtime_probe/analysis/overhead.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "runtime_probe/analysis/median.h"

namespace trainlint::probe {
namespace {

// CUPTI adds a few microseconds; a larger difference has another cause.
constexpr Nanoseconds kMaxCost = 15'000;

/// How much longer, per call, the spans of one kind took; nothing if there are none to compare.
std::optional<Nanoseconds> cost_in_spans(const Run& run, HostKind kind) {
  std::vector<Nanoseconds> plain;
  std::vector<Nanoseconds> timed;
  std::vector<Nanoseconds> calls;
  const auto& steps = run.process().steps;
  for (const HostEvent& span : run.process().host) {
    const size_t step = span.kind == kind ? run.step_at(span.begin) : steps.size();
    if (run.timed().holds(step)) {
      timed.push_back(span.end - span.begin);
      calls.push_back(std::ssize(run.calls_between(span.begin, span.end)));
    } else if (step < steps.size() && steps[step].phase == Phase::kPlain) {
      plain.push_back(span.end - span.begin);
    }
  }
  if (plain.empty() || median(calls) == 0) {
    return std::nullopt;
  }
  return (median(timed) - median(plain)) / median(calls);
}

}  // namespace

std::optional<double> untraced_step_ms(const Run& run) {
  std::vector<Nanoseconds> times;
  for (const Step& step : run.process().steps) {
    if (step.phase == Phase::kPlain) {
      times.push_back(step.end - step.begin);
    }
  }
  return times.empty() ? std::nullopt : std::optional(to_ms(median(times)));
}

Nanoseconds probe_cost_per_call(const Run& run, double traced_host_ms) {
  // The optimizer's step is the steadier measure: backward() includes waking another thread.
  Nanoseconds cost = cost_in_spans(run, HostKind::kUpdate)
                         .value_or(cost_in_spans(run, HostKind::kBackward).value_or(0));
  // The host's own work cannot have taken longer than a whole untraced step.
  const double calls = run.timed().per_step(static_cast<double>(run.timed().calls.size()));
  if (const auto untraced = untraced_step_ms(run); untraced && calls > 0) {
    cost = std::max<Nanoseconds>(cost, std::llround((traced_host_ms - *untraced) * 1e6 / calls));
  }
  return std::clamp<Nanoseconds>(cost, 0, kMaxCost);
}

}  // namespace trainlint::probe
