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

[[noreturn]] void refuse(const NamedTrace& run) {
  std::vector<std::string> problems = run.trace.problems;
  for (const Process& process : run.trace.processes) {
    problems.insert(problems.begin(), process.problems.begin(), process.problems.end());
  }
  throw Error(printable(fmt::format("'{}' has no timed step with GPU work to compare{}{}", run.name,
                                    problems.empty() ? "" : ": ",
                                    problems.empty() ? "" : problems.front())));
}

StepTime traced_time(const Run& run) {
  std::vector<Lap> laps;
  for (const Nanoseconds length : step_lengths(run)) {
    laps.push_back({1, length});
  }
  return time_of_laps(laps);
}

/// `traced` is null if the run has no timed step with GPU work.
ComparedRun describe_run(const NamedTrace& run, const Analysis* traced) {
  const std::optional<StopwatchResult> stopwatch = read_stopwatch(run.trace);
  if (traced == nullptr && !stopwatch) {
    refuse(run);
  }
  const Process& process = traced != nullptr ? traced->run.process() : *stopwatch->slowest;
  const auto in_same_run =
      std::ranges::count(run.trace.processes, process.stopwatch_run, &Process::stopwatch_run);
  return {.name = run.name,
          .label = label_of(process),
          .processes = static_cast<size_t>(in_same_run),
          .time = traced != nullptr ? traced_time(traced->run) : stopwatch->time,
          .summary = traced != nullptr ? std::optional(traced->summary) : std::nullopt,
          .memory = gpu_memory(process),
          .versions = process.versions,
          .problems = process.problems};
}

}  // namespace

double Comparison::noise_ms() const {
  return std::hypot(first.time.noise_ms, second.time.noise_ms);
}

bool Comparison::is_slower_by(double share) const {
  return change_ms() > std::max(share * first.time.ms, noise_ms());
}

Comparison compare(const NamedTrace& first, const NamedTrace& second) {
  const std::vector<Analysis> first_analyses = analyze(first.trace);
  const std::vector<Analysis> second_analyses = analyze(second.trace);
  const Analysis* a = slowest(first_analyses);
  const Analysis* b = slowest(second_analyses);
  Comparison comparison{describe_run(first, a), describe_run(second, b)};
  if (a != nullptr && b != nullptr) {
    comparison.lines = ranked_changes(costs_by_line(*a), costs_by_line(*b));
    comparison.kernels = ranked_changes(costs_by_kernel(*a), costs_by_kernel(*b));
    comparison.ranges = ranked_changes(costs_by_range(*a), costs_by_range(*b));
  }
  return comparison;
}

}  // namespace trainlint::probe
