#include "runtime_probe/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "runtime_probe/report/formats.h"
#include "runtime_probe/report/tables.h"
#include "runtime_probe/report/wording.h"

namespace trainlint::probe {
namespace {

std::string quoted_line(uint32_t line, std::string_view source) {
  return trimmed(source).empty() ? "" : fmt::format("{:5} | {}\n", line, trimmed(source));
}

std::string summary_text(const Assessment& assessment) {
  std::string text;
  std::string last_equipment;
  if (const std::optional<StopwatchResult> stopwatch = read_stopwatch(*assessment.trace)) {
    text += fmt::format("{}: {}\n", label_of(*stopwatch->slowest), headline(stopwatch->time));
  }
  for (const Analysis& analysis : assessment.analyses) {
    if (stopwatch_time(analysis.run.process())) {
      continue;
    }
    text += fmt::format("{}: {}\n", analysis.run.label(), headline(analysis.summary));
    for (const std::string& line : details(analysis)) {
      text += fmt::format("  {}\n", line);
    }
    if (std::string line = equipment(analysis.run.process().versions); line != last_equipment) {
      text += fmt::format("  {}\n", line);
      last_equipment = std::move(line);
    }
  }
  for (const std::string& problem : assessment.problems) {
    text += fmt::format("warning: {}\n", problem);
  }
  return text;
}

std::string table_text(const Table& table, const Summary& summary) {
  constexpr size_t kLongestLabel = 100;
  constexpr std::string_view kRow = "{:>9} {:>5} {:>8} {:>8} {:>8}  {}\n";
  std::string text = fmt::format("\n{}:\n{:>9} {:>5} {:>8} {:>8} {:>8}\n", table.title, "ms",
                                 "share", table.has_host_time ? "host" : "", "GPU", "launches");
  for (const Cost& row : table.rows) {
    text += fmt::format(kRow, fmt::format("{:.2f}", row.total_ms()),
                        format_percent(summary.share(row.total_ms())),
                        table.has_host_time ? fmt::format("{:.2f}", row.host_ms) : "",
                        fmt::format("{:.2f}", row.busy_ms), fmt::format("{:.0f}", row.count),
                        fmt::format("{:.{}}", row.label, kLongestLabel));
  }
  return text;
}

std::string finding_text(const Judged& judged, const Assessment& assessment) {
  const Finding& finding = *judged.finding;
  std::string text =
      fmt::format("\n{}:{}:{}: {}: {} [{}]\n{}{}\n", finding.file, finding.line, finding.column,
                  finding.level, finding.message, finding.rule,
                  quoted_line(finding.line, finding.source), verdict_line(judged, assessment));
  if (judged.judgement->verdict == Verdict::kRefuted) {
    return text;
  }
  for (const Note& note : finding.notes) {
    text += fmt::format("{}:{}: note: {}\n", note.file, note.line, note.message);
  }
  return finding.help.empty() ? text : fmt::format("{}help: {}\n", text, finding.help);
}

std::string waits_text(const Assessment& assessment) {
  std::string text;
  const std::vector<UnreportedWait> waits = waits_that_pay(assessment);
  if (!waits.empty()) {
    text += assessment.lint->json.empty() ? "\nWaits in the step:\n"
                                          : "\nWaits in the step that have no finding:\n";
  }
  for (const UnreportedWait& wait : waits) {
    text += fmt::format("{}: {}\n{}", location(wait), description(wait),
                        quoted_line(wait.line, wait.source));
  }
  for (const std::string& line : joint_savings(assessment)) {
    text += fmt::format("\n{}\n", line);
  }
  return text;
}

std::string advice_text(const Assessment& assessment) {
  const std::string last = closing(assessment);
  std::string text = "\nWhat to do next:\n";
  for (int number = 0; const std::string& line : advice(assessment)) {
    text += fmt::format("  {}. {}\n", ++number, line);
  }
  return last.empty() ? "" : fmt::format("{}  {}\n", text, last);
}

}  // namespace

std::string render_text(const Assessment& assessment) {
  std::string text = summary_text(assessment);
  if (const Analysis* analysis = slowest(assessment.analyses)) {
    if (assessment.analyses.size() > 1) {
      text += fmt::format("\nThe slowest is {}.\n", analysis->run.label());
    }
    for (const Table& table : time_tables(*analysis)) {
      text += table_text(table, analysis->summary);
    }
  }
  for (const Judged& judged : assessment.in_order(Standing::kListed)) {
    text += finding_text(judged, assessment);
  }
  text += waits_text(assessment);
  if (const std::vector<std::string> lines = set_apart(assessment); !lines.empty()) {
    text += fmt::format("\n{}:\n  {}\n", set_apart_title(assessment), fmt::join(lines, "\n  "));
  }
  if (const std::string line = not_run(assessment); !line.empty()) {
    text += fmt::format("\n{}\n", line);
  }
  if (!assessment.lint->json.empty()) {
    text += fmt::format("\n{}\n", tally(assessment));
  }
  return printable(text + advice_text(assessment));
}

}  // namespace trainlint::probe
