#include "runtime_probe/text.h"

#include <fmt/format.h>

#include "runtime_probe/report/formats.h"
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

std::string finding_text(const Finding& finding, const Judgement& judgement) {
  std::string text = fmt::format("\n{}:{}:{}: {}: {} [{}]\n{}", finding.file, finding.line,
                                 finding.column, finding.level, finding.message, finding.rule,
                                 quoted_line(finding.line, finding.source));
  text += fmt::format("{}{}{}: {}\n", name_of(judgement.verdict), judgement.saving_ms ? ", " : "",
                      saving(judgement), judgement.evidence);
  if (judgement.verdict == Verdict::kRefuted) {
    return text;
  }
  for (const Note& note : finding.notes) {
    text += fmt::format("{}:{}: note: {}\n", note.file, note.line, note.message);
  }
  return finding.help.empty() ? text : fmt::format("{}help: {}\n", text, finding.help);
}

}  // namespace

std::string render_text(const Assessment& assessment) {
  std::string text = summary_text(assessment);
  for (const size_t index : assessment.ranking) {
    text += finding_text(assessment.lint->findings[index], assessment.judgements.at(index));
  }
  const bool linted = !assessment.lint->json.empty();
  if (!assessment.unreported_waits.empty()) {
    text += linted ? "\nWaits in the step that have no finding:\n" : "\nWaits in the step:\n";
  }
  for (const UnreportedWait& wait : assessment.unreported_waits) {
    text += fmt::format("{}: {}\n{}", location(wait), description(wait),
                        quoted_line(wait.line, wait.source));
  }
  for (const std::string& line : joint_savings(assessment)) {
    text += fmt::format("\n{}\n", line);
  }
  if (linted) {
    text += fmt::format("\n{}\n", tally(assessment));
  }
  return printable(text);
}

}  // namespace trainlint::probe
