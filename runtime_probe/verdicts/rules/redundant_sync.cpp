#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "runtime_probe/verdicts/rules/rules.h"
#include "runtime_probe/verdicts/waiting.h"

namespace trainlint::probe {
namespace {

std::vector<Wait> own_waits(const Case& at, std::vector<Wait> waits) {
  std::erase_if(waits, [&](const Wait& wait) {
    return wait.kind != WaitKind::kSynchronize ||
           !at.statement().ends(at.run().stack(wait.first->stack));
  });
  return waits;
}

/// What its thread has queued since it last waited.
std::vector<const GpuEvent*> work_before(const Run& run, const Wait& wait) {
  std::vector<const GpuEvent*> work;
  for (const Call& call : std::span(run.calls().data(), wait.first) | std::views::reverse) {
    if (call.event->thread == wait.first->event->thread || call.in_backward) {
      if (blocks(run, call)) {
        break;
      }
      work.insert(work.end(), call.work.begin(), call.work.end());
    }
  }
  return work;
}

bool completes_read_back(const Run& run, const Wait& wait) {
  return std::ranges::count(work_before(run, wait), GpuKind::kDownload, &GpuEvent::kind) > 0;
}

bool precedes_clock_reading(const Run& run, const Wait& wait) {
  const auto& host = run.process().host;
  const auto next = std::find_if(std::ranges::lower_bound(host, wait.end(), {}, &HostEvent::begin),
                                 host.end(), [&](const HostEvent& event) {
                                   return event.thread == wait.last->event->thread &&
                                          event.kind != HostKind::kRange;
                                 });
  return next != host.end() && next->kind == HostKind::kClock;
}

}  // namespace

std::vector<Wait> redundant_sync_waits(const Case& at) {
  return own_waits(at, at.analysis().waits);
}

// A synchronize always waits, and a trace does not show who uses a result: none is refuted.
Judgement judge_redundant_sync(const Case& at) {
  const std::vector<Wait> waits = redundant_sync_waits(at);
  if (waits.empty()) {
    return own_waits(at, find_waits(at.run(), at.run().calls())).empty() ? at.unseen()
                                                                         : waited_at_other_times();
  }
  const auto mostly = [&](bool (*holds)(const Run&, const Wait&)) {
    const auto count =
        std::ranges::count_if(waits, [&](const Wait& wait) { return holds(at.run(), wait); });
    return 2 * count > std::ssize(waits);
  };
  const auto may_be_needed = [&](std::string_view reason) {
    return Judgement{Verdict::kInconclusive,
                     fmt::format("{}, but {} may need it", describe_waits(at, waits), reason)};
  };
  if (mostly(completes_read_back)) {
    return may_be_needed("a non-blocking copy to the host just before");
  }
  if (mostly(precedes_clock_reading)) {
    return may_be_needed("the clock reading that follows");
  }
  return judge_waits(at, waits);
}

}  // namespace trainlint::probe
