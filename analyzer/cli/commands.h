#pragma once

#include "analyzer/cli/options.h"

/// Each command returns the exit code, and throws Error for a wrong call.
namespace trainlint::cli {

inline constexpr int kExitClean = 0;
inline constexpr int kExitFindings = 1;
inline constexpr int kExitTrouble = 2;

/// Adds the working folder and where trainlint is installed.
void locate(pipeline::Request& request);

int run_lint(Options options);
int run_optimize(Options options);
int run_doctor(const Options& options);
int list_rules(const Options& options);
int explain_rule(const Options& options);

}  // namespace trainlint::cli
