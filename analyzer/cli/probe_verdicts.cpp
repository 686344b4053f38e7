#include "analyzer/cli/probe_verdicts.h"

#include <sys/wait.h>

#include <filesystem>

#include "analyzer/cli/terminal.h"
#include "analyzer/report/json_format.h"
#include "analyzer/support/error.h"
#include "analyzer/support/json.h"
#include "runtime_probe/report/formats.h"
#include "runtime_probe/trace/trace_file.h"

namespace trainlint::cli {
namespace {

probe::RecordOptions record_options(const Options& options) {
  probe::RecordOptions record = options.record;
  if (!options.trace.empty()) record.output = options.trace;
  record.output_to_stderr = options.format != "text";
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

}  // namespace

void check_probe_options(const Options& options) {
  if ((options.command == Command::kConfirm || !options.trace.empty()) &&
      (options.format == "sarif" || options.format == "github")) {
    throw Error("--format={} cannot show verdicts; use text, json or html", options.format);
  }
  if (options.command == Command::kConfirm &&
      (options.request.paths.empty() || options.record.command.empty())) {
    throw Error("name the sources and a command, as in 'trainlint confirm src -- ./train'");
  }
}

std::optional<JudgedReport> judge_report(const report::Report& report, const Options& options) {
  const bool has_run = options.command == Command::kConfirm || !options.trace.empty();
  if (!has_run && options.format != "html") return std::nullopt;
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
  const probe::Trace trace = has_run ? probe::read_traces({&path, 1}) : probe::Trace{};
  const probe::Assessment assessment = has_run ? probe::assess(trace, lint) : probe::unjudged(lint);
  judged.output = render(assessment, options.format);
  judged.fails = assessment.fails_at(options.fail_on);
  return judged;
}

}  // namespace trainlint::cli
