#include "runtime_probe/analysis/parts.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "runtime_probe/analysis/waits.h"

namespace trainlint::probe {
namespace {

/// The moments at which the update, or the next forward pass, is known to begin. What follows
/// backward() belongs to the update, as clipping or a hand-written optimizer does, until a call
/// builds a graph again. Older traces do not show such calls, so there only LibTorch's update
/// counts.
std::vector<std::pair<Nanoseconds, Part>> turning_points(const Run& run) {
  const bool shows_nodes = std::ranges::any_of(run.process().stacks, &Stack::makes_node);
  std::vector<std::pair<Nanoseconds, Part>> points;
  for (const HostEvent& event : run.process().host) {
    if (event.kind == HostKind::kUpdate) {
      points.insert(points.end(), {{event.begin, Part::kUpdate}, {event.end, Part::kForward}});
    } else if (event.kind == HostKind::kBackward && shows_nodes &&
               run.name(event.name) != kHigherDerivative) {
      points.emplace_back(event.end, Part::kUpdate);
    }
  }
  std::ranges::sort(points);
  return points;
}

/// For each stack, whether its line builds a graph, if only in another call than this one.
std::vector<bool> forward_stacks(const Process& process) {
  std::set<std::vector<Frame>> building;
  for (const Stack& stack : process.stacks) {
    if (stack.makes_node && !stack.frames.empty()) {
      building.insert(stack.frames);
    }
  }
  std::vector<bool> is_forward;
  is_forward.reserve(process.stacks.size());
  for (const Stack& stack : process.stacks) {
    is_forward.push_back(stack.makes_node || building.contains(stack.frames));
  }
  return is_forward;
}

}  // namespace

void assign_parts(const Run& run, std::span<Call> calls) {
  const auto points = turning_points(run);
  const std::vector<bool> is_forward = forward_stacks(run.process());
  auto next = points.begin();
  Part current = Part::kForward;
  for (Call& call : calls) {
    for (; next != points.end() && next->first <= call.event->begin; ++next) {
      current = next->second;
    }
    const bool uploads = !call.work.empty() && call.work.front()->kind == GpuKind::kUpload;
    if (call.in_backward) {
      call.part = Part::kBackward;
    } else if (!call.in_step || uploads) {
      call.part = Part::kInput;
    } else {
      current = is_forward[call.stack] ? Part::kForward : current;
      call.part = current;
    }
  }
  for (const Wait& wait : find_waits(run, calls)) {
    for (const Call* call : {wait.first, wait.last}) {
      Part& part = calls[call - calls.data()].part;
      part = wait.kind == WaitKind::kUpload || !call->in_step ? Part::kInput : Part::kWaits;
    }
  }
  // Memory is allocated for the call that follows.
  const Call* later = nullptr;
  for (Call& call : calls | std::views::reverse) {
    if (call.event->kind != HostKind::kMemory) {
      later = &call;
    } else if (later != nullptr && later->part == Part::kInput && call.part != Part::kWaits) {
      call.part = Part::kInput;
    }
  }
}

}  // namespace trainlint::probe
