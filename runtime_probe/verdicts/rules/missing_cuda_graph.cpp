#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "runtime_probe/verdicts/rules/rules.h"

namespace trainlint::probe {

Judgement judge_missing_cuda_graph(const Case& at) {
  const Run& run = at.run();
  const std::vector<const Call*> calls = at.caused();
  if (calls.empty()) {
    return at.without_launches();
  }
  if (std::ranges::any_of(calls, [&](const Call* call) {
        return run.name(call->event->name).starts_with("cuGraphLaunch");
      })) {
    return {Verdict::kRefuted, "the call already replays a CUDA graph"};
  }
  std::string evidence =
      fmt::format("the call and its backward pass, if any, make {}", at.describe_launches(calls));
  const auto wait =
      std::ranges::find_if(calls, [&](const Call* call) { return blocks(run, *call); });
  if (wait != calls.end() && !run.stack((*wait)->stack).frames.empty()) {
    const Frame& frame = run.stack((*wait)->stack).frames.front();
    evidence += fmt::format("; the wait at {}:{} must first be moved out of the call",
                            std::filesystem::path(frame.file).filename().native(), frame.line);
  }
  if (std::ranges::count(run.process().names, kHigherDerivative) > 0) {
    evidence += "; higher derivatives have to be captured by hand, with at::cuda::CUDAGraph";
  }
  return confirmed(evidence, saving_by_graph(at.analysis(), calls));
}

}  // namespace trainlint::probe
