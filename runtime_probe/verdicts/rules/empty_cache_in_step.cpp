#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runtime_probe/text.h"
#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {
namespace {

bool is_own(const Case& at, const Call& call) {
  return call.work.empty() && at.statement().ends(at.run().stack(call.stack));
}

bool is_named(const Run& run, const Call& call, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [&](std::string_view start) {
    return run.name(call.event->name).starts_with(start);
  });
}

bool releases(const Run& run, const Call& call) {
  return is_named(run, call, {"cuMemFree_", "cuMemUnmap", "cuMemPoolTrimTo"});
}

bool allocates(const Run& run, const Call& call) {
  return is_named(run, call,
                  {"cuMemAlloc_", "cuMemCreate", "cuMemMap", "cuMemSetAccess", "cuMemAllocAsync",
                   "cuMemAllocFromPool"});
}

/// emptyCache() is inline, so only what it asks of the driver shows that it ran.
Judgement judge_without_releases(const Case& at) {
  const auto& stacks = at.run().process().stacks;
  const auto is_in = [&](const Place& place) {
    return std::ranges::any_of(stacks, [&](const Stack& stack) { return place.is_on(stack); });
  };
  if (is_in(at.statement()) || is_in(at.site("loop"))) {
    return {Verdict::kInconclusive,
            "it was not seen to release memory in the timed steps; a call that finds the cache "
            "empty leaves no trace"};
  }
  return at.unseen();
}

}  // namespace

std::vector<Wait> empty_cache_in_step_waits(const Case& at) {
  std::vector<Wait> waits = at.analysis().waits;
  std::erase_if(waits, [&](const Wait& wait) { return !is_own(at, *wait.first); });
  return waits;
}

Judgement judge_empty_cache_in_step(const Case& at) {
  const Run& run = at.run();
  const Steps& steps = run.timed();
  Edit edit;
  std::set<size_t> releasing_steps;
  double blocks = 0;
  bool others_release = false;
  Nanoseconds allocating = 0;
  for (const Call& call : steps.calls) {
    const bool own = is_own(at, call);
    if (own && releases(run, call)) {
      releasing_steps.insert(call.step);
      ++blocks;
    }
    others_release = others_release || (!own && releases(run, call));
    // With the cache left alone, a step after the warm-up asks the driver for nothing.
    if (own || allocates(run, call)) {
      edit.removed.insert(&call);
      allocating += own ? 0 : call.event->end - call.event->begin;
    }
  }
  if (releasing_steps.empty()) {
    return judge_without_releases(at);
  }
  if (!steps.is_frequent(releasing_steps.size())) {
    return {Verdict::kInconclusive, fmt::format("it released memory in only {} of {} steps",
                                                releasing_steps.size(), steps.count)};
  }
  const std::string evidence = fmt::format(
      "it waits for the GPU and releases {} of memory per step; allocating memory again takes the "
      "host {}",
      format_count(steps.per_step(blocks), "block"),
      at.time_and_share(steps.ms_per_step(allocating)));
  const double saving = at.analysis().replay.saving_ms(edit);
  if (others_release) {
    std::erase_if(edit.removed, [&](const Call* call) { return !is_own(at, *call); });
    return confirmed(evidence + ", some of it for other code that releases memory",
                     {at.analysis().replay.saving_ms(edit), saving});
  }
  return {Verdict::kConfirmed, evidence, saving, saving};
}

}  // namespace trainlint::probe
