#include "runtime_probe/report/diff.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <vector>

#include "runtime_probe/analysis/profile.h"
#include "runtime_probe/error.h"
#include "runtime_probe/report/wording.h"
#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

constexpr size_t kMaxRows = 12;
constexpr double kSmallestChangeMs = 0.005;

struct Change {
  Cost first;
  Cost second;

  [[nodiscard]] double ms() const { return second.total_ms() - first.total_ms(); }
};

std::vector<Change> ranked_changes(const Costs& first, const Costs& second) {
  std::map<std::string, Change> by_key;
  for (const auto& [key, cost] : first) {
    by_key[key].first = cost;
  }
  for (const auto& [key, cost] : second) {
    by_key[key].second = cost;
  }
  std::vector<Change> changes;
  for (const auto& [key, change] : by_key) {
    if (std::abs(change.ms()) >= kSmallestChangeMs) {
      changes.push_back(change);
    }
  }
  std::ranges::stable_sort(changes, {},
                           [](const Change& change) { return -std::abs(change.ms()); });
  return changes;
}

std::string cell(const Cost& cost) {
  return cost.label.empty() ? "-" : fmt::format("{:.2f}", cost.total_ms());
}

/// The fourth column is the change in idle time, or else the counts per step.
std::string table(std::string_view title, const Costs& first, const Costs& second, bool with_idle) {
  if (first.empty() && second.empty()) {
    return "";
  }
  const std::vector<Change> changes = ranked_changes(first, second);
  std::string text = fmt::format("\n{}, ms per step:\n", title);
  if (changes.empty()) {
    return text + "  no difference\n";
  }
  constexpr std::string_view kRow = "{:>8} {:>8} {:>8} {:>11}  {}\n";
  text += fmt::format(kRow, "B - A", "A", "B", with_idle ? "of it idle" : "count A, B", "");
  double rest = 0;
  for (size_t index = 0; index < changes.size(); ++index) {
    const auto& [a, b] = changes[index];
    if (index >= kMaxRows) {
      rest += changes[index].ms();
      continue;
    }
    text += fmt::format(kRow, fmt::format("{:+.2f}", changes[index].ms()), cell(a), cell(b),
                        with_idle ? fmt::format("{:+.2f}", b.idle_ms - a.idle_ms)
                                  : fmt::format("{:.4g}, {:.4g}", a.count, b.count),
                        a.label.empty() ? b.label : a.label);
  }
  if (changes.size() > kMaxRows) {
    text += fmt::format(kRow, fmt::format("{:+.2f}", rest), "", "", "",
                        fmt::format("({} more)", changes.size() - kMaxRows));
  }
  return text;
}

std::string version_changes(const Process& first, const Process& second) {
  std::map<std::string, std::pair<std::string, std::string>> versions;
  for (const auto& [key, value] : first.versions) {
    versions[key] = {value, "unknown"};
  }
  for (const auto& [key, value] : second.versions) {
    versions.try_emplace(key, "unknown", "").first->second.second = value;
  }
  std::string text;
  for (const auto& [key, values] : versions) {
    if (values.first != values.second) {
      text += fmt::format("{} differs: {} in A, {} in B\n", key, values.first, values.second);
    }
  }
  return text.empty() ? fmt::format("Both ran on {}\n", equipment(first)) : text;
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

std::string introduction(char letter, const NamedTrace& run, const Analysis& analysis) {
  const size_t processes = run.trace.processes.size();
  std::string text = fmt::format(
      "{}: {}{}: {}\n   {}\n", letter, run.name,
      processes > 1 ? fmt::format(" ({}, the slowest of {})", analysis.run.label(), processes) : "",
      headline(analysis), details(analysis).front());
  for (const std::string& problem : analysis.run.process().problems) {
    text += fmt::format("   warning: {}\n", problem);
  }
  return text;
}

}  // namespace

std::string render_diff(const NamedTrace& first, const NamedTrace& second) {
  const std::vector<Analysis> first_analyses = analyze(first.trace);
  const std::vector<Analysis> second_analyses = analyze(second.trace);
  const Analysis& a = compared_process(first, first_analyses);
  const Analysis& b = compared_process(second, second_analyses);
  const double change = b.summary.step_ms - a.summary.step_ms;
  std::string text = introduction('A', first, a) + introduction('B', second, b);
  text += fmt::format("B takes {} {} per step ({:.2f} times A's)\n", format_ms(std::abs(change)),
                      change < 0 ? "less" : "more", a.summary.share(b.summary.step_ms));
  text += version_changes(a.run.process(), b.run.process());
  text += table("GPU work and idle time by source line", costs_by_line(a), costs_by_line(b), true);
  text += table("By kernel", costs_by_work(a, work_name), costs_by_work(b, work_name), false);
  text += table("GPU work by NVTX range", costs_by_range(a), costs_by_range(b), false);
  return printable(text);
}

}  // namespace trainlint::probe
