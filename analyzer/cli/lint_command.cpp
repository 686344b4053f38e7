#include <llvm/Support/FileSystem.h>

#include "analyzer/cli/commands.h"
#include "analyzer/cli/fix_notices.h"
#include "analyzer/cli/probe_verdicts.h"
#include "analyzer/cli/terminal.h"
#include "analyzer/fix/build_safety.h"
#include "analyzer/ir/dump.h"
#include "analyzer/optimize/workspace.h"
#include "analyzer/project/configuration.h"
#include "analyzer/report/baseline.h"
#include "analyzer/report/ci_formats.h"
#include "analyzer/report/fix_ids.h"
#include "analyzer/report/grouped_text.h"
#include "analyzer/report/json_format.h"
#include "analyzer/report/summary.h"
#include "analyzer/report/text_format.h"
#include "analyzer/report/why_format.h"
#include "analyzer/support/error.h"
#include "analyzer/support/json.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/subprocess.h"
#include "analyzer/support/text.h"

namespace trainlint::cli {
namespace {

using report::Report;

std::string working_folder() {
  llvm::SmallString<256> folder;
  if (const std::error_code error = llvm::sys::fs::current_path(folder)) {
    throw Error("cannot find the working folder: {}", error.message());
  }
  return std::string(folder);
}

std::string dump_unit(driver::ParsedUnit& unit) {
  unit.unpack_ir();
  std::string dump = fmt::format("// {}\n", unit.path);
  if (!unit.misfit.empty()) dump += fmt::format("// no precompiled header: {}\n", unit.misfit);
  for (const auto& [file, line, text] : unit.problems.errors) {
    dump += fmt::format("// {}:{}: error: {}\n", file, line, text);
  }
  return unit.ir ? dump + ir::dump(*unit.ir) : dump;
}

std::vector<std::string> unknown_sources(const pipeline::Request& request,
                                         fix::Projects& projects) {
  std::vector<std::string> found;
  // Only a folder can select one, and a hook that names files should not wait for a search.
  if (std::ranges::none_of(request.paths, paths::is_folder)) return found;
  for (const auto& [root, tree] : projects.all()) {
    if (tree.unknown_sources.empty()) continue;
    const project::PathPatterns excluded = project::read_configuration(root.configuration).exclude;
    for (const std::string& path : tree.unknown_sources) {
      if (paths::is_within_any(path, root.selected) && !root.is_third_party(path) &&
          !excluded.match(path)) {
        found.push_back(path);
      }
    }
  }
  return found;
}

Report lint(pipeline::Request request, const Options& options) {
  std::optional<ProgressLine> line;
  if (!options.quiet) {
    line.emplace();
    request.parsing.on_progress = [&](const driver::Progress& progress) { line->update(progress); };
  }
  fix::Projects projects(request);
  Report report = fix::lint_with_buildable_fixes(request, projects);
  report.unknown_sources = unknown_sources(request, projects);
  if (std::ranges::any_of(request.paths, [&](const std::string& path) {
        return optimize::may_hold_a_trial(paths::join(request.working_folder, path));
      })) {
    report.notices.emplace_back(
        "the sources hold a trial of 'trainlint optimize'; if that was killed, run it again to "
        "restore them");
  }
  return report;
}

void complete_request(Options& options) {
  pipeline::Request& request = options.request;
  locate(request);
  if (options.dump_ir) request.on_unit = [](auto& unit) { print(dump_unit(unit)); };
}

void check_fix_options(const Options& options) {
  if (!options.fix && !options.diff) return;
  const char* flag = options.diff ? "--diff" : "--fix";
  if (!options.new_baseline.empty() || options.dump_ir) {
    throw Error("{} cannot be used with {}", flag,
                options.dump_ir ? "--dump-ir" : "--write-baseline");
  }
  if (has_run(options) && options.format == "html") {
    throw Error("{} with a run cannot show HTML, since the trace describes the code as it was",
                flag);
  }
  if (options.diff && options.format != "text") {
    throw Error("--diff prints a patch, so it takes no --format");
  }
}

std::string render(const Report& report, const Options& options) {
  if (options.format == "json") return print_json(report::to_json(report));
  if (options.format == "sarif") return report::format_sarif(report);
  if (options.format == "github") {
    const std::string workspace = environment_variable("GITHUB_WORKSPACE");
    return report::format_github(
        report, workspace.empty() ? report.working_folder : paths::real(workspace));
  }
  if (options.groups) return report::format_grouped_text(report, wants_colour(options.colour));
  return report::format_text(report, wants_colour(options.colour));
}

int exit_code(const Report& report, const Options& options) {
  if (report.count(report::Status::kFailed) > 0) return kExitTrouble;
  if (options.strict && report.count(report::Status::kPartial) > 0) return kExitTrouble;
  if (options.dump_ir || options.fail_on == "never") return kExitClean;
  const Level lowest = report::level_named(options.fail_on);
  const auto fails = [&](const Finding& finding) { return finding.level >= lowest; };
  return std::ranges::any_of(report.findings, fails) ? kExitFindings : kExitClean;
}

Report analyze_into_baseline(Options& options) {
  const std::string path = paths::real(paths::join(working_folder(), options.new_baseline));
  // Reading it first keeps a slip of the hand from overwriting some other file.
  const FileContents old = read_bytes(path);
  report::Baseline baseline = paths::exists(path) && !(old.error.empty() && old.text.empty())
                                  ? report::Baseline::read(path)
                                  : report::Baseline(path);
  options.request.use_baseline = false;
  Report report = lint(options.request, options);
  const size_t unchecked = baseline.update(report);
  baseline.write();
  report.baselined = std::exchange(report.findings, {}).size();
  report.notices.push_back(fmt::format("wrote {} to {}", text::count(report.baselined, "finding"),
                                       options.new_baseline));
  if (unchecked > 0) {
    report.notices.push_back(
        fmt::format("kept {} that may lie in code that was not analyzed; to drop all old ones, "
                    "delete the file first",
                    text::count(unchecked, "old finding")));
  }
  return report;
}

/// After fixes, the trace no longer fits the code, so what it excused is dropped from the report.
void drop_excused(const JudgedReport& judged, Report& report) {
  const report::FixIds ids(report);
  const size_t dropped = std::erase_if(report.findings, [&](const Finding& finding) {
    return judged.excused.contains(ids.of(finding.rule, finding.at));
  });
  report.notices.push_back(fmt::format(
      "only the fixes that pay in the recorded run, and those of errors, were chosen{}",
      dropped == 0 ? "" : fmt::format("; it excuses {}", text::count(dropped, "finding"))));
}

struct Analyzed {
  fix::Outcome outcome;
  std::optional<JudgedReport> judged;  ///< Of the outcome's report.
};

Analyzed make_fixes(const Options& options) {
  fix::Settings settings{.unsafe = options.unsafe_fixes, .write = !options.diff};
  std::optional<JudgedReport> before;
  if (has_run(options)) {
    before = judge_report(lint(options.request, options), options);
    if (before->command_failed) throw Error("no fix was made, since the run did not end well");
    settings.among = fix::fixes_with_ids(before->worth_fixing);
  }
  Analyzed analyzed{
      fix::apply_fixes(options.request, settings,
                       [&](const pipeline::Request& request) { return lint(request, options); })};
  if (before) drop_excused(*before, analyzed.outcome.report);
  note_fixes_made(analyzed.outcome, options);
  if (!before) analyzed.judged = judge_report(analyzed.outcome.report, options);
  return analyzed;
}

/// Lints, and fixes or judges if asked to.
Analyzed analyze(Options& options) {
  if (options.fix || options.diff) return make_fixes(options);
  Analyzed analyzed;
  Report& report = analyzed.outcome.report;
  if (options.new_baseline.empty()) {
    report = lint(options.request, options);
    // With a run, only some of them would be made.
    if (!has_run(options)) note_fixes_available(report);
  } else {
    report = analyze_into_baseline(options);
  }
  analyzed.judged = judge_report(report, options);
  return analyzed;
}

int explain_line(const Options& options) {
  if (options.fix || options.diff || options.dump_ir || options.format != "text" ||
      !options.new_baseline.empty() || !options.trace.empty() ||
      options.command != Command::kLint) {
    throw Error("--why prints its answer as text, and goes with no other output, fix or trace");
  }
  const Report report = lint(options.request, options);
  print(report::format_why(report));
  return report.count(report::Status::kFailed) > 0 ? kExitTrouble : kExitClean;
}

}  // namespace

void locate(pipeline::Request& request) {
  request.working_folder = working_folder();
  request.parsing.installation = project::Installation::of_this_program();
}

int run_lint(Options options) {
  check_fix_options(options);
  check_probe_options(options);
  complete_request(options);
  if (options.request.why) return explain_line(options);
  const auto [outcome, judged] = analyze(options);
  const Report& report = outcome.report;
  int code = exit_code(report, options);
  if (options.diff) {
    print(outcome.diff.text);
    if (code != kExitTrouble) code = outcome.diff.text.empty() ? kExitClean : kExitFindings;
  } else if (judged && judged->annotated) {
    print(render(*judged->annotated, options));
  } else if (!options.dump_ir) {
    print(judged ? judged->output : render(report, options));
  }
  if (judged && code == kExitFindings && !judged->fails) code = kExitClean;
  if (judged && judged->command_failed) code = kExitTrouble;
  if (!options.quiet || code == kExitTrouble) {
    print_to_stderr(report::format_summary(report, options.verbose));
  }
  return code;
}

}  // namespace trainlint::cli
