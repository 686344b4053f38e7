#include "analyzer/cli/probe_verdicts.h"

#include <llvm/ADT/STLExtras.h>
#include <sys/wait.h>

#include <filesystem>

#include "analyzer/cli/terminal.h"
#include "analyzer/report/fix_ids.h"
#include "analyzer/report/json_format.h"
#include "analyzer/support/error.h"
#include "analyzer/support/json.h"
#include "analyzer/support/paths.h"
#include "runtime_probe/report/formats.h"
#include "runtime_probe/report/wording.h"
#include "runtime_probe/trace/trace_file.h"

namespace trainlint::cli {
namespace {

probe::RecordOptions record_options(const Options& options) {
  probe::RecordOptions record = options.record;
  if (!options.trace.empty()) record.output = options.trace;
  record.output_to_stderr = options.format != "text" || options.diff;
  return record;
}

std::string describe_failure(int status) {
  return WIFSIGNALED(status) ? fmt::format("was ended by signal {}", WTERMSIG(status))
                             : fmt::format("exited with code {}", WEXITSTATUS(status));
}

std::string render(const probe::Assessment& assessment, std::string_view format) {
  if (format == "html") return probe::render_html(assessment);
  return format == "json" ? probe::render_json(assessment) : probe::render_text(assessment);
}

Finding from_run(const probe::RunFinding& found, const report::Report& report) {
  const probe::Finding& finding = found.finding;
  return {.rule = finding.rule,
          .level = Level::kAdvice,
          .at = {paths::join(report.working_folder, finding.file), finding.line, 1},
          .message = finding.message,
          .help = finding.help};
}

report::Report annotate(report::Report report, const probe::Assessment& assessment) {
  std::vector<Finding> findings;
  const auto add = [&](Finding finding, const probe::Judged& judged) {
    finding.message += fmt::format(" ({})", probe::verdict_line(judged, assessment));
    if (judged.judgement->standing == probe::Standing::kDoesNotPay) {
      finding.help = "leave it as it is: the change would not pay in this run";
      finding.fix = {};
      if (assessment.min_saving) finding.level = Level::kAdvice;
    }
    if (!llvm::is_contained(report.rules_run, finding.rule))
      report.rules_run.push_back(finding.rule);
    findings.push_back(std::move(finding));
  };
  for (const auto& [finding, judgement] : llvm::zip(report.findings, assessment.judgements)) {
    if (judgement.verdict != probe::Verdict::kRefuted) add(finding, {.judgement = &judgement});
  }
  for (const probe::RunFinding& found : assessment.run_findings) {
    Finding finding = from_run(found, report);
    if (paths::is_file(finding.at.file)) {
      add(std::move(finding), {.judgement = &found.judgement, .is_from_run = true});
    }
  }
  report.findings = std::move(findings);
  return report;
}

void sort_out(const report::Report& report, const probe::Assessment& assessment,
              JudgedReport& judged) {
  const report::FixIds ids(report);
  for (const auto& [finding, judgement] : llvm::zip(report.findings, assessment.judgements)) {
    const bool matters =
        judgement.verdict == probe::Verdict::kConfirmed ||
        (judgement.verdict == probe::Verdict::kInconclusive && finding.level == Level::kError);
    if (assessment.excuses(judgement)) {
      judged.excused.insert(ids.of(finding.rule, finding.at));
    } else if (matters && judgement.standing == probe::Standing::kListed) {
      judged.worth_fixing.insert(ids.of(finding.rule, finding.at));
    }
  }
}

}  // namespace

bool has_run(const Options& options) {
  return options.command == Command::kConfirm || !options.trace.empty();
}

void check_probe_options(const Options& options) {
  if (options.min_saving && !has_run(options)) {
    throw Error("--min-saving needs a run to judge by; add --trace, or use 'trainlint confirm'");
  }
  if (options.command == Command::kConfirm &&
      (options.request.paths.empty() || options.record.command.empty())) {
    throw Error("name the sources and a command, as in 'trainlint confirm src -- ./train'");
  }
}

std::optional<JudgedReport> judge_report(const report::Report& report, const Options& options) {
  if (!has_run(options) && options.format != "html") return std::nullopt;
  const probe::Lint lint = probe::parse_lint(print_json(report::to_json(report)), "findings");
  JudgedReport judged;
  std::filesystem::path path = options.trace;
  if (options.command == Command::kConfirm) {
    const probe::Recording recording = probe::record(record_options(options));
    if (!recording.trace) throw Error("no trace was recorded");
    path = *recording.trace;
    judged.command_failed = recording.status != 0;
    if (judged.command_failed) {
      print_to_stderr(
          fmt::format("trainlint: error: the command {}\n", describe_failure(recording.status)));
    }
  }
  const probe::Trace trace = has_run(options) ? probe::read_traces({&path, 1}) : probe::Trace{};
  const probe::Assessment assessment =
      has_run(options) ? probe::assess(trace, lint, options.min_saving) : probe::unjudged(lint);
  if (options.format == "sarif" || options.format == "github") {
    judged.annotated = annotate(report, assessment);
  } else {
    judged.output = render(assessment, options.format);
  }
  sort_out(report, assessment, judged);
  judged.fails = assessment.fails_at(options.fail_on);
  return judged;
}

}  // namespace trainlint::cli
