#include "runtime_probe/verdicts/model_call.h"

#include <algorithm>
#include <map>
#include <set>
#include <vector>

#include "runtime_probe/analysis/kernels.h"
#include "runtime_probe/analysis/waits.h"

namespace trainlint::probe {
namespace {

/// A line on the way from main() to most of the kernels, and its share of those under the line
/// before it.
struct Turn {
  Frame frame;
  double share = 0;
};

std::vector<Turn> busiest_path(const Run& run, bool (*is_wanted)(std::string_view)) {
  std::map<uint32_t, double> launches;  // By stack.
  for (const Call& call : run.calls()) {
    if (call.part == Part::kForward && call.stack != 0 && is_wanted(run.kernel_name(call))) {
      ++launches[call.stack];
    }
  }
  std::vector<Turn> path;
  for (size_t depth = 0;; ++depth) {
    std::erase_if(launches,
                  [&](const auto& entry) { return run.stack(entry.first).frames.size() <= depth; });
    const auto frame_of = [&](uint32_t stack) { return run.stack(stack).frames.rbegin()[depth]; };
    std::map<Frame, double> by_frame;
    double total = 0;
    for (const auto& [stack, count] : launches) {
      by_frame[frame_of(stack)] += count;
      total += count;
    }
    if (by_frame.empty()) {
      return path;
    }
    const auto busiest =
        std::ranges::max_element(by_frame, {}, [](const auto& entry) { return entry.second; });
    path.push_back({busiest->first, busiest->second / total});
    std::erase_if(launches,
                  [&](const auto& entry) { return frame_of(entry.first) != busiest->first; });
  }
}

/// In training, the first line that does not lead to backward() too. Otherwise the first that the
/// step's other calls do not share, or else the last that all the kernels do.
size_t depth_of_call(const Run& run, const std::vector<Turn>& path) {
  std::set<uint32_t> others;
  for (const HostEvent& event : run.process().host) {
    if (event.kind == HostKind::kBackward && run.name(event.name) != kHigherDerivative) {
      others.insert(event.stack);
    }
  }
  const bool trains = !others.empty();
  for (const Call& call : run.calls()) {
    if (!trains && call.in_step && !run.stack(call.stack).frames.empty()) {
      others.insert(call.stack);
    }
  }
  size_t depth = 0;
  for (; depth + 1 < path.size(); ++depth) {
    const auto passes_here = [&](uint32_t stack) {
      const std::vector<Frame>& frames = run.stack(stack).frames;
      return frames.size() > depth && frames.rbegin()[depth] == path[depth].frame;
    };
    if (trains ? std::ranges::none_of(others, passes_here)
               : !std::ranges::all_of(others, passes_here) || path[depth + 1].share < 1) {
      break;
    }
  }
  return depth;
}

}  // namespace

std::optional<Frame> find_model_call(const Run& run, bool (*is_wanted)(std::string_view kernel)) {
  const std::vector<Turn> path = busiest_path(run, is_wanted);
  return path.empty() ? std::nullopt : std::optional(path[depth_of_call(run, path)].frame);
}

std::optional<Frame> find_call_to_capture(const Run& run) {
  constexpr double kMostOfTheModel = 0.6;
  const std::vector<Turn> path = busiest_path(run, kernels::is_matmul_or_conv);
  if (path.empty()) {
    return std::nullopt;
  }
  std::set<Frame> waiting;
  for (const Wait& wait : find_waits(run, run.timed().calls)) {
    const std::vector<Frame>& frames = run.stack(wait.first->stack).frames;
    waiting.insert(frames.begin(), frames.end());
  }
  const size_t call = depth_of_call(run, path);
  double share = 1;
  for (size_t depth = call; depth < path.size(); ++depth) {
    share *= depth > call ? path[depth].share : 1;
    if (share >= kMostOfTheModel && !waiting.contains(path[depth].frame)) {
      return path[depth].frame;
    }
  }
  return path[call].frame;
}

}  // namespace trainlint::probe
