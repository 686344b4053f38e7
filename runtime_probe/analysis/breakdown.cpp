#include "runtime_probe/analysis/breakdown.h"

#include <algorithm>

#include "runtime_probe/analysis/summary.h"

namespace trainlint::probe {
namespace {

/// Backward passes, and the optimizer's steps that hold none. They do not overlap.
std::vector<const HostEvent*> library_spans(const Run& run) {
  std::vector<const HostEvent*> spans;
  for (const HostEvent& event : run.process().host) {
    if (event.kind != HostKind::kBackward && event.kind != HostKind::kUpdate) {
      continue;
    }
    if (!spans.empty() && event.begin < spans.back()->end) {
      if (spans.back()->kind == HostKind::kBackward) {
        continue;
      }
      spans.pop_back();
    }
    spans.push_back(&event);
  }
  return spans;
}

class StretchFinder {
 public:
  explicit StretchFinder(const Run& run) : run_(run), spans_(library_spans(run)) {}

  std::vector<Stretch> find() && {
    for (const Call& call : run_.calls()) {
      if (!call.in_step) {
        continue;
      }
      now_ = stretches_.empty() ? call.event->begin : now_;
      approach(call);
      add(call.event->end, call.part, call.line());
    }
    return std::move(stretches_);
  }

 private:
  void add(Nanoseconds end, Part part, uint32_t stack, bool is_own_work = false) {
    if (end > now_ || stretches_.empty()) {
      stretches_.push_back({now_, end, part, stack, is_own_work});
      now_ = end;
    }
  }

  /// Books the time up to the call.
  void approach(const Call& call) {
    const Nanoseconds begin = call.event->begin;
    for (; next_span_ < spans_.size() && spans_[next_span_]->begin < begin; ++next_span_) {
      const HostEvent& span = *spans_[next_span_];
      const Part part = span.kind == HostKind::kBackward ? Part::kBackward : Part::kUpdate;
      add_outside(span.begin, part, span.stack);
      if (span.end > begin) {
        add(begin, part, call.line());
        return;
      }
      add(span.end, part, span.stack);
    }
    add_outside(begin, call.part, call.line());
  }

  void add_outside(Nanoseconds end, Part next, uint32_t stack) {
    const bool is_own_work = end - now_ > kLongStretch;
    add(end, is_own_work && next != Part::kInput ? Part::kOther : next, stack, is_own_work);
  }

  const Run& run_;
  const std::vector<const HostEvent*> spans_;
  size_t next_span_ = 0;
  Nanoseconds now_ = 0;
  std::vector<Stretch> stretches_;
};

/// Adds the time from `begin` to `end` to one field of whatever the host was doing in it.
void book(std::span<const Stretch> stretches, Nanoseconds begin, Nanoseconds end,
          Nanoseconds Times::* field, Breakdown& breakdown) {
  Nanoseconds left = end - begin;
  auto stretch = std::ranges::upper_bound(stretches, begin, {}, &Stretch::end);
  for (; stretch != stretches.end() && stretch->begin < end; ++stretch) {
    const Nanoseconds time = std::min(end, stretch->end) - std::max(begin, stretch->begin);
    auto& lines = stretch->is_own_work ? breakdown.work_before_stacks : breakdown.stacks;
    lines[stretch->stack].*field += time;
    breakdown.parts[stretch->part].*field += time;
    left -= time;
  }
  // Past the last call.
  if (left > 0 && !stretches.empty()) {
    breakdown.stacks[stretches.back().stack].*field += left;
    breakdown.parts[Part::kOther].*field += left;
  }
}

}  // namespace

std::vector<Stretch> host_stretches(const Run& run) { return StretchFinder(run).find(); }

Breakdown break_down(const Run& run) {
  Breakdown breakdown;
  const Steps& timed = run.timed();
  if (timed.count == 0) {
    return breakdown;
  }
  const std::vector<Stretch> stretches = host_stretches(run);
  const auto& steps = run.process().steps;
  book(stretches, steps[timed.first].begin, steps[timed.first + timed.count - 1].end, &Times::host,
       breakdown);
  for (const Slice& slice : slice_timed_steps(run)) {
    for (Times* times :
         {&breakdown.parts[slice.call->part], &breakdown.stacks[slice.call->line()]}) {
      times->gpu += slice.busy;
      times->launches += slice.work == slice.call->work.front() ? 1 : 0;
    }
    if (slice.idle > 0) {
      book(stretches, slice.idle_from, slice.idle_from + slice.idle, &Times::idle, breakdown);
    }
  }
  return breakdown;
}

}  // namespace trainlint::probe
