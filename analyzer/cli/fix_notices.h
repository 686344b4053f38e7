#pragma once

#include "analyzer/cli/options.h"
#include "analyzer/fix/apply_fixes.h"

namespace trainlint::cli {

/// Tells the user what was fixed and what was not, in the notices of the outcome's report.
void note_fixes_made(fix::Outcome& outcome, const Options& options);

/// Tells the user which flags would fix some of the report's findings.
void note_fixes_available(report::Report& report);

}  // namespace trainlint::cli
