#include "runtime_probe/analysis/waits.h"

#include <map>
#include <set>
#include <utility>

namespace trainlint::probe {
namespace {

// The driver returns from a smaller upload of pageable memory as soon as it has staged it.
constexpr uint64_t kStagedBytes = 64 << 10;

WaitKind kind_of(const Call& call) {
  if (call.event->kind == HostKind::kMemory) {
    return WaitKind::kFree;
  }
  if (call.work.empty()) {
    return WaitKind::kSynchronize;
  }
  return call.work.front()->kind == GpuKind::kUpload ? WaitKind::kUpload : WaitKind::kReadBack;
}

}  // namespace

bool blocks(const Run& run, const Call& call) {
  const std::string& name = run.name(call.event->name);
  const bool frees_now = name.starts_with("cuMemFree") && !name.starts_with("cuMemFreeAsync");
  if (call.event->kind == HostKind::kSynchronize || frees_now) {
    return true;
  }
  if (call.event->kind != HostKind::kCopy || call.work.empty()) {
    return false;
  }
  const GpuEvent& copy = *call.work.front();
  if (copy.kind == GpuKind::kDownload) {
    return copy.pageable || name.find("Async") == std::string::npos;
  }
  return copy.kind == GpuKind::kUpload && copy.pageable && copy.size > kStagedBytes &&
         copy.begin < call.event->end;
}

std::vector<Wait> find_waits(const Run& run, std::span<const Call> calls) {
  std::vector<Wait> waits;
  std::map<uint32_t, const Call*> previous_on_thread;
  for (const Call& call : calls) {
    const Call* previous = std::exchange(previous_on_thread[call.event->thread], &call);
    if (!blocks(run, call)) {
      continue;
    }
    const bool ends_copy = call.event->kind == HostKind::kSynchronize && previous != nullptr &&
                           previous->event->kind == HostKind::kCopy &&
                           previous->stack == call.stack;
    if (ends_copy && !waits.empty() && waits.back().last == previous) {
      waits.back().last = &call;
    } else {
      const Call* first = ends_copy ? previous : &call;
      waits.push_back({kind_of(*first), first, &call});
    }
  }
  return waits;
}

size_t steps_with(std::span<const Wait> waits) {
  std::set<size_t> steps;
  for (const Wait& wait : waits) {
    steps.insert(wait.first->step);
  }
  return steps.size();
}

bool are_frequent(std::span<const Wait> waits, const Steps& steps) {
  constexpr size_t kSeveral = 4;
  return steps.is_frequent(steps_with(waits)) || waits.size() >= kSeveral * steps.count;
}

Nanoseconds time_in(std::span<const Wait> waits) {
  Nanoseconds total = 0;
  for (const Wait& wait : waits) {
    total += wait.end() - wait.begin();
  }
  return total;
}

std::string_view describe(WaitKind kind) {
  switch (kind) {
    case WaitKind::kReadBack:
      return "read from the GPU";
    case WaitKind::kUpload:
      return "blocking upload";
    case WaitKind::kFree:
      return "release of memory";
    case WaitKind::kSynchronize:
      break;
  }
  return "synchronize";
}

}  // namespace trainlint::probe
