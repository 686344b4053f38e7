#pragma once

#include <optional>
#include <string>

#include "analyzer/cli/options.h"
#include "analyzer/report/report.h"

/// The linter's side of the runtime probe: --trace, confirm and --format=html.
namespace trainlint::cli {

struct JudgedReport {
  std::string output;
  bool fails = false;           ///< A finding at or above --fail-on was not refuted.
  bool command_failed = false;  ///< The command of `confirm` did.
};

/// Throws Error for a wrong call.
void check_probe_options(const Options& options);

/// Records the command first, for `confirm`. Returns nothing if the options ask for no run and no
/// HTML. Throws for a trace that cannot be read or a command that cannot be started.
std::optional<JudgedReport> judge_report(const report::Report& report, const Options& options);

}  // namespace trainlint::cli
