#include "runtime_probe/analysis/analysis.h"

#include <algorithm>

namespace trainlint::probe {

Analysis::Analysis(const Trace& trace, const Process& process)
    : run(trace, process),
      replay(run),
      waits(find_waits(run, run.timed().calls)),
      summary(summarize(run, replay, waits)),
      breakdown(break_down(run)) {}

std::vector<Analysis> analyze(const Trace& trace) {
  std::vector<Analysis> analyses;
  analyses.reserve(trace.processes.size());
  for (const Process& process : trace.processes) {
    analyses.emplace_back(trace, process);
  }
  return analyses;
}

const Analysis* slowest(std::span<const Analysis> analyses) {
  const auto found = std::ranges::max_element(
      analyses, {}, [](const Analysis& analysis) { return analysis.summary.step_ms; });
  return found != analyses.end() && found->has_steps() ? &*found : nullptr;
}

}  // namespace trainlint::probe
