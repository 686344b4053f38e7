#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "runtime_probe/analysis/median.h"
#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

constexpr auto kAccesses = std::to_array<std::string_view>(
    {"item", "_local_scalar", "fill_", "copy_", "index_put_", "operator="});

bool is_access(const Case& at, const Call& call) {
  const Stack& stack = at.run().stack(call.stack);
  return !call.work.empty() && at.statement().ends(stack) && calls_one_of(stack, kAccesses);
}

struct Accesses {
  double count = 0;
  bool reads = false;
  /// From each access to the next by the same call in the same step.
  std::vector<Nanoseconds> passes;
};

Accesses accesses_in(const Case& at, const Steps& steps) {
  Accesses accesses;
  std::map<uint32_t, const Call*> last_by_stack;
  for (const Call& call : steps.calls) {
    if (!is_access(at, call)) {
      continue;
    }
    ++accesses.count;
    accesses.reads = accesses.reads || call.work.front()->kind == GpuKind::kDownload;
    const Call* last = std::exchange(last_by_stack[call.stack], &call);
    if (last != nullptr && last->step == call.step) {
      accesses.passes.push_back(call.event->begin - last->event->begin);
    }
  }
  return accesses;
}

}  // namespace

std::vector<Wait> elementwise_host_access_waits(const Case& at) {
  std::vector<Wait> waits = at.analysis().waits;
  std::erase_if(waits, [&](const Wait& wait) { return !is_access(at, *wait.first); });
  return waits;
}

// Only a range: a pass of the loop also holds the user's own work, and the probe's for each wait.
Judgement judge_elementwise_host_access(const Case& at) {
  const Run& run = at.run();
  // A write is a launch, which has its stack in the timed steps only if all steps are alike.
  const Steps& steps = accesses_in(at, run.timed()).passes.empty() ? run.detailed() : run.timed();
  const Accesses accesses = accesses_in(at, steps);
  if (accesses.passes.empty()) {
    if (std::ranges::any_of(run.calls(), [&](const Call& call) { return is_access(at, call); })) {
      return {Verdict::kInconclusive, "it reached the GPU, but at most once in a step"};
    }
    return at.called(kAccesses)
               ? Judgement{Verdict::kRefuted,
                           "the access ran and never reached the GPU: its tensor is on the CPU"}
               : at.unseen();
  }
  const double count = steps.per_step(accesses.count);
  // The median, since the first pass may also wait for earlier work, as a single copy would.
  const double ms = count * to_ms(median(accesses.passes));
  std::vector<const Call*> timed;
  for (const Call& call : run.timed().calls) {
    if (is_access(at, call)) {
      timed.push_back(&call);
    }
  }
  const double idle_ms = std::min(ms, at.summary().step_ms - at.summary().gpu_busy_ms);
  return confirmed(
      fmt::format("{} per step, each {}; while traced, the loop takes the host {}",
                  format_count(count, accesses.reads ? "read" : "write"),
                  accesses.reads ? "a copy and a wait" : "a call to the GPU", format_ms(ms)),
      &steps == &run.timed() ? saving_by_one_copy(at.analysis(), timed)
                             : Range{idle_ms / 2, idle_ms});
}

}  // namespace trainlint::probe
