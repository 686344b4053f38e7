#pragma once

#include <optional>
#include <set>
#include <string>

#include "analyzer/cli/options.h"
#include "analyzer/report/report.h"

/// The linter's side of the runtime probe: --trace, confirm and --format=html.
namespace trainlint::cli {

struct JudgedReport {
  std::string output;  ///< For text, JSON and HTML.
  /// For SARIF and GitHub: the findings with their verdicts, and without the refuted ones.
  std::optional<report::Report> annotated;
  bool fails = false;           ///< A finding at or above --fail-on was not excused.
  bool command_failed = false;  ///< The command of `confirm` did.
  /// Findings by their report::FixIds, which outlive other fixes.
  std::set<std::string> worth_fixing;  ///< Confirmed and paying, or errors of the program that ran.
  std::set<std::string> excused;       ///< Refuted, or saving less than --min-saving.
};

bool has_run(const Options& options);

/// Throws Error for a wrong call.
void check_probe_options(const Options& options);

/// Records the command first, for `confirm`. Returns nothing if the options ask for no run and no
/// HTML. Throws for a trace that cannot be read or a command that cannot be started.
std::optional<JudgedReport> judge_report(const report::Report& report, const Options& options);

}  // namespace trainlint::cli
