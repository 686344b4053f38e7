#include "runtime_probe/analysis/profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

class LineCosts {
 public:
  explicit LineCosts(const Run& run) : run_(run) {}

  Cost& at(uint32_t stack) {
    Cost*& cost = by_stack_[stack];
    if (cost == nullptr) {
      cost = &find(run_.stack(stack));
    }
    return *cost;
  }

  Costs take() && { return std::move(costs_); }

 private:
  Cost& find(const Stack& stack) {
    if (stack.frames.empty()) {
      return costs_.try_emplace("", Cost{"(no source line)"}).first->second;
    }
    const Frame& frame = stack.frames.front();
    const std::string place =
        fmt::format("{}:{}", std::filesystem::path(frame.file).filename().native(), frame.line);
    const std::string_view text = run_.source_line(frame);
    std::string key = place;
    if (!text.empty()) {
      const auto earlier = run_.source(frame.file).first(frame.line - 1);
      key = fmt::format("{}#{}", text, std::ranges::count(earlier, text, trimmed));
    }
    return costs_.try_emplace(key, Cost{fmt::format("{}  {}", place, text)}).first->second;
  }

  const Run& run_;
  Costs costs_;
  std::map<uint32_t, Cost*> by_stack_;
};

}  // namespace

Costs costs_by_line(const Analysis& analysis) {
  const Steps& steps = analysis.run.timed();
  LineCosts costs(analysis.run);
  for (const Slice& slice : slice_timed_steps(analysis.run)) {
    Cost& cost = costs.at(slice.call->stack);
    cost.busy_ms += steps.ms_per_step(slice.busy);
    cost.count += steps.per_step(1);
    const auto later = std::ranges::partition_point(
        analysis.waits, [&](const Wait& wait) { return wait.end() <= slice.call->event->begin; });
    const bool after_wait = later != analysis.waits.begin() && later[-1].end() >= slice.idle_from;
    (after_wait ? costs.at(later[-1].first->stack) : cost).idle_ms += steps.ms_per_step(slice.idle);
  }
  return std::move(costs).take();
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
