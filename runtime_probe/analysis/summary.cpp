#include "runtime_probe/analysis/summary.h"

#include <algorithm>

#include "runtime_probe/analysis/median.h"
#include "runtime_probe/analysis/overhead.h"

namespace trainlint::probe {
namespace {

// Above this share the host's times say little: it is mostly held up by a full queue.
constexpr double kSaturated = 0.95;

Bound bound_of(const Summary& summary, double upload_ms, double host_ms) {
  const double compute_ms = summary.gpu_busy_ms - upload_ms;
  if (summary.share(summary.gpu_busy_ms) >= kSaturated || summary.gpu_busy_ms >= host_ms) {
    return upload_ms > compute_ms ? Bound::kInput : Bound::kGpu;
  }
  return summary.input_ms > summary.launching_ms ? Bound::kInput : Bound::kLaunches;
}

std::optional<Unevenness> find_unevenness(const std::vector<Nanoseconds>& lengths) {
  constexpr Nanoseconds kTimesLonger = 3;
  constexpr double kLeastShare = 0.2;
  const Nanoseconds usual = median(lengths);
  Unevenness uneven{.usual_ms = to_ms(usual)};
  double all_ms = 0;
  for (const Nanoseconds length : lengths) {
    all_ms += to_ms(length);
    if (length > kTimesLonger * usual) {
      ++uneven.long_steps;
      uneven.long_ms += to_ms(length);
    }
  }
  if (uneven.long_steps == 0) {
    return std::nullopt;
  }
  const auto count = static_cast<double>(uneven.long_steps);
  uneven.share = (uneven.long_ms - (count * uneven.usual_ms)) / all_ms;
  uneven.long_ms /= count;
  return uneven.share >= kLeastShare ? std::optional(uneven) : std::nullopt;
}

}  // namespace

std::vector<Nanoseconds> step_lengths(const Run& run) {
  std::vector<Nanoseconds> lengths(run.timed().count);
  for (const Slice& slice : slice_timed_steps(run)) {
    lengths[slice.call->step - run.timed().first] += slice.idle + slice.busy;
  }
  return lengths;
}

Summary summarize(const Run& run, const Replay& replay, std::span<const Wait> waits) {
  const Steps& steps = run.timed();
  Nanoseconds busy = 0;
  Nanoseconds idle = 0;
  Nanoseconds uploading = 0;
  for (const Slice& slice : slice_timed_steps(run)) {
    busy += slice.busy;
    idle += slice.idle;
    uploading += slice.work->kind == GpuKind::kUpload ? slice.busy : 0;
  }
  const auto launches =
      std::ranges::count_if(steps.calls, [](const Call& call) { return !call.work.empty(); });
  Summary summary{.step_ms = steps.ms_per_step(busy + idle),
                  .gpu_busy_ms = steps.ms_per_step(busy),
                  .launches = steps.per_step(static_cast<double>(launches)),
                  .waits = steps.per_step(static_cast<double>(waits.size())),
                  .launching_ms = replay.launching_ms(),
                  .input_ms = std::max(replay.other_host_ms(), steps.ms_per_step(uploading))};
  summary.bound = bound_of(summary, steps.ms_per_step(uploading),
                           replay.launching_ms() + replay.other_host_ms());
  summary.uneven = find_unevenness(step_lengths(run));
  if (summary.bound != Bound::kGpu || steps_with(waits) == steps.count) {
    summary.plain_step_ms = untraced_step_ms(run);
  }
  return summary;
}

std::vector<Slice> slice_timed_steps(const Run& run) {
  std::vector<Slice> slices;
  Nanoseconds busy_until = 0;
  for (const Call& call : run.calls()) {
    for (const GpuEvent* work : call.work) {
      if (call.step < run.timed().first) {
        busy_until = std::max(busy_until, work->end);
      } else if (run.timed().holds(call.step)) {
        slices.push_back({&call, work});
      }
    }
  }
  std::ranges::stable_sort(slices, {}, [](const Slice& slice) { return slice.work->begin; });
  for (Slice& slice : slices) {
    const GpuEvent& work = *slice.work;
    slice.idle_from = busy_until > 0 ? busy_until : work.begin;
    slice.idle = std::max<Nanoseconds>(0, work.begin - slice.idle_from);
    slice.busy = std::max<Nanoseconds>(0, work.end - std::max(work.begin, busy_until));
    busy_until = std::max(busy_until, work.end);
  }
  return slices;
}

std::string_view describe(Bound bound) {
  switch (bound) {
    case Bound::kLaunches:
      return "launches";
    case Bound::kInput:
      return "input";
    case Bound::kGpu:
      break;
  }
  return "the GPU";
}

}  // namespace trainlint::probe
