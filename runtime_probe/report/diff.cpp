#include "runtime_probe/report/diff.h"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <vector>

#include "runtime_probe/report/wording.h"
#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

constexpr size_t kMaxRows = 12;
constexpr double kSmallestChangeMs = 0.005;

std::string cell(const Cost& cost) {
  return cost.label.empty() ? "-" : fmt::format("{:.2f}", cost.total_ms());
}

/// The fourth column is the change in idle time, or else the counts per step.
std::string table(std::string_view title, std::vector<Change> changes, bool with_idle) {
  if (changes.empty()) {
    return "";
  }
  std::erase_if(changes,
                [](const Change& change) { return std::abs(change.ms()) < kSmallestChangeMs; });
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

std::string version_changes(const ComparedRun& first, const ComparedRun& second) {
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
  return text.empty() && !versions.empty()
             ? fmt::format("Both ran on {}\n", equipment(first.versions))
             : text;
}

std::string introduction(char letter, const ComparedRun& run) {
  std::string text = fmt::format(
      "{}: {}{}: {}\n", letter, run.name,
      run.processes > 1 ? fmt::format(" ({}, the slowest of {})", run.label, run.processes) : "",
      run.summary ? headline(*run.summary) : headline(run.time));
  if (run.summary) {
    text += fmt::format("   {}\n", workload(*run.summary));
  }
  if (run.memory) {
    text += fmt::format("   {}\n", memory_use(*run.memory));
  }
  for (const std::string& problem : run.problems) {
    text += fmt::format("   warning: {}\n", problem);
  }
  return text;
}

}  // namespace

std::string render_diff(const Comparison& comparison) {
  const double change = comparison.change_ms();
  std::string text = introduction('A', comparison.first) + introduction('B', comparison.second);
  text += fmt::format("B takes {} {} per step ({:.2f} times A's), {} the noise of {}\n",
                      format_ms(std::abs(change)), change < 0 ? "less" : "more",
                      comparison.second.time.ms / comparison.first.time.ms,
                      std::abs(change) > comparison.noise_ms() ? "beyond" : "within",
                      format_ms(comparison.noise_ms()));
  if (comparison.mixes_kinds()) {
    text += "warning: only one run was traced, which slows a launch-bound step by 20% to 35%\n";
  }
  text += version_changes(comparison.first, comparison.second);
  text += table("GPU work and idle time by source line", comparison.lines, true);
  text += table("By kernel", comparison.kernels, false);
  text += table("GPU work by NVTX range", comparison.ranges, false);
  return printable(text);
}

std::string render_gate(const Comparison& comparison, double allowed_share) {
  const double percent = 100 * comparison.change_ms() / comparison.first.time.ms;
  const std::string limit = fmt::format("the limit of {:g}%", 100 * allowed_share);
  if (comparison.is_slower_by(allowed_share)) {
    return fmt::format("\nFailed: B is {:.1f}% slower, which is over {}\n", percent, limit);
  }
  if (percent > 100 * allowed_share) {
    return fmt::format(
        "\nPassed: B is {:.1f}% slower, which is over {} but could be noise; to tell, measure both "
        "with 'trainlint-probe time --runs=5'\n",
        percent, limit);
  }
  return fmt::format("\nPassed: B's {:+.1f}% is within {}\n", percent, limit);
}

}  // namespace trainlint::probe
