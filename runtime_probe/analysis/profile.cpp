#include "runtime_probe/analysis/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

Cost per_step(const Times& times, const Steps& steps) {
  return {.busy_ms = steps.ms_per_step(times.gpu),
          .idle_ms = steps.ms_per_step(times.idle),
          .host_ms = steps.ms_per_step(times.host),
          .count = steps.per_step(static_cast<double>(times.launches))};
}

Cost& line_in(Costs& costs, const Run& run, const Stack& stack, bool is_work_before) {
  if (stack.frames.empty()) {
    return costs.try_emplace("", Cost{"(no source line)"}).first->second;
  }
  const Frame& frame = stack.frames.front();
  const std::string_view before = is_work_before ? "host work before " : "";
  const std::string place = fmt::format(
      "{}{}:{}", before, std::filesystem::path(frame.file).filename().native(), frame.line);
  const std::string_view text = run.source_line(frame);
  std::string key = place;
  if (!text.empty()) {
    const auto earlier = run.source(frame.file).first(frame.line - 1);
    key = fmt::format("{}{}#{}", before, text, std::ranges::count(earlier, text, trimmed));
  }
  const Cost empty{.label = fmt::format("{}  {}", place, text),
                   .place = frame,
                   .is_work_before = is_work_before};
  return costs.try_emplace(key, empty).first->second;
}

}  // namespace

Cost& Cost::operator+=(const Cost& other) {
  busy_ms += other.busy_ms;
  idle_ms += other.idle_ms;
  host_ms += other.host_ms;
  count += other.count;
  return *this;
}

std::vector<Cost> ranked(const Costs& costs) {
  std::vector<Cost> rows;
  rows.reserve(costs.size());
  for (const auto& [key, cost] : costs) {
    rows.push_back(cost);
  }
  std::ranges::stable_sort(rows, std::greater(), &Cost::total_ms);
  return rows;
}

std::vector<Cost> costs_by_part(const Analysis& analysis) {
  std::vector<Cost> costs = {{"input"},  {"forward"}, {"backward"},
                             {"update"}, {"waits"},   {"other host work"}};
  for (const auto& [part, times] : analysis.breakdown.parts) {
    costs[static_cast<size_t>(part)] += per_step(times, analysis.run.timed());
  }
  return costs;
}

Costs costs_by_line(const Analysis& analysis) {
  const Run& run = analysis.run;
  Costs costs;
  for (const auto& [stack, times] : analysis.breakdown.stacks) {
    line_in(costs, run, run.stack(stack), false) += per_step(times, run.timed());
  }
  for (const auto& [stack, times] : analysis.breakdown.work_before_stacks) {
    line_in(costs, run, run.stack(stack), true) += per_step(times, run.timed());
  }
  return costs;
}

Costs costs_by_range(const Analysis& analysis) {
  const Run& run = analysis.run;
  const Steps& steps = run.timed();
  Costs costs;
  for (const HostEvent& range : run.process().host) {
    if (range.kind != HostKind::kRange || !steps.holds(run.step_at(range.begin))) {
      continue;
    }
    Cost& cost = costs.try_emplace(run.name(range.name), Cost{run.name(range.name)}).first->second;
    cost.count += steps.per_step(1);
    for (const Call& call : run.calls_between(range.begin, range.end)) {
      if (call.event->thread == range.thread || call.in_backward) {
        cost.busy_ms += steps.ms_per_step(call.gpu_time());
      }
    }
  }
  return costs;
}

Costs costs_by_kernel(const Analysis& analysis) {
  const Steps& steps = analysis.run.timed();
  Costs costs;
  for (const Call& call : steps.calls) {
    for (const GpuEvent* work : call.work) {
      const std::string name = work_name(analysis.run, *work);
      Cost& cost = costs.try_emplace(name, Cost{name}).first->second;
      cost.busy_ms += steps.ms_per_step(work->end - work->begin);
      cost.count += steps.per_step(1);
    }
  }
  return costs;
}

}  // namespace trainlint::probe
