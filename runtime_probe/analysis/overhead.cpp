#include "runtime_probe/analysis/overhead.h"

#include <algorithm>
#include <cmath>
#include <numeric>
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
  if (times.empty()) {
    return std::nullopt;
  }
  const double mean =
      to_ms(std::reduce(times.begin(), times.end())) / static_cast<double>(times.size());
  return mean > 2 * to_ms(median(times)) ? mean : to_ms(median(times));
}

ProbeCost probe_cost_per_call(const Run& run, double traced_host_ms) {
  // The optimizer's step is the steadier measure: backward() includes waking another thread.
  const Nanoseconds measured = cost_in_spans(run, HostKind::kUpdate)
                                   .value_or(cost_in_spans(run, HostKind::kBackward).value_or(0));
  const Steps& steps = run.timed();
  const double calls = steps.per_step(static_cast<double>(steps.calls.size()));
  const double backward_calls =
      steps.per_step(static_cast<double>(std::ranges::count_if(steps.calls, &Call::in_backward)));
  ProbeCost cost;
  cost.ordinary = cost.in_backward = std::clamp<Nanoseconds>(measured, 0, kMaxCost);
  // The host's own work cannot have taken longer than a whole untraced step. What is left over
  // goes to the backward pass first, which tracing slows most.
  double left = ((traced_host_ms - untraced_step_ms(run).value_or(traced_host_ms)) * 1e6) -
                (calls * static_cast<double>(cost.ordinary));
  const auto take = [&](Nanoseconds& each, double count) {
    if (left > 0 && count > 0) {
      const double more = std::min(left / count, static_cast<double>(kMaxCost - each));
      each += std::llround(more);
      left -= more * count;
    }
  };
  take(cost.in_backward, backward_calls);
  take(cost.ordinary, calls - backward_calls);
  return cost;
}

}  // namespace trainlint::probe
