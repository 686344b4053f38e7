#include "runtime_probe/analysis/comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "runtime_probe/error.h"
#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

std::vector<Change> ranked_changes(const Costs& first, const Costs& second) {
  std::map<std::string, Change> by_key;
  for (const auto& [key, cost] : first) {
    by_key[key].first = cost;
  }
  for (const auto& [key, cost] : second) {
    by_key[key].second = cost;
  }
  std::vector<Change> changes;
  changes.reserve(by_key.size());
  for (const auto& [key, change] : by_key) {
    changes.push_back(change);
  }
  std::ranges::stable_sort(changes, {},
                           [](const Change& change) { return -std::abs(change.ms()); });
  return changes;
}

const Analysis& compared_process(const NamedTrace& run, std::span<const Analysis> analyses) {
  if (const Analysis* analysis = slowest(analyses)) {
    return *analysis;
  }
  std::vector<std::string> problems = run.trace.problems;
  for (const Process& process : run.trace.processes) {
    problems.insert(problems.begin(), process.problems.begin(), process.problems.end());
  }
  throw Error(printable(fmt::format("'{}' has no timed step with GPU work to compare{}{}", run.name,
                                    problems.empty() ? "" : ": ",
                                    problems.empty() ? "" : problems.front())));
}

ComparedRun describe_run(const NamedTrace& run, const Analysis& analysis) {
  return {.name = run.name,
          .label = analysis.run.label(),
          .processes = run.trace.processes.size(),
          .summary = analysis.summary,
          .versions = analysis.run.process().versions,
          .problems = analysis.run.process().problems};
}

}  // namespace

Comparison compare(const NamedTrace& first, const NamedTrace& second) {
  const std::vector<Analysis> first_analyses = analyze(first.trace);
  const std::vector<Analysis> second_analyses = analyze(second.trace);
  const Analysis& a = compared_process(first, first_analyses);
  const Analysis& b = compared_process(second, second_analyses);
  return {.first = describe_run(first, a),
          .second = describe_run(second, b),
          .lines = ranked_changes(costs_by_line(a), costs_by_line(b)),
          .kernels = ranked_changes(costs_by_kernel(a), costs_by_kernel(b)),
          .ranges = ranked_changes(costs_by_range(a), costs_by_range(b))};
}

}  // namespace trainlint::probe
