#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/optimize/result.h"
#include "analyzer/report/report.h"
#include "runtime_probe/assessment/assessment.h"

namespace trainlint::optimize {

/// What a trace says of the findings, and of what could be gained.
struct Outlook {
  std::string bound;  ///< Empty if the trace has no step with GPU work.
  /// For findings that need no trial, by fix id. One that would not pay alone is not among them,
  /// since it may once another change has been made.
  std::map<std::string, std::string> pointless;
  std::map<std::string, double> savings_ms;  ///< By rule.
  std::vector<Blocker> next_steps;           ///< The largest gain first.
  bool has_lines = false;
};

/// `ids` names the fix of each of the assessment's findings.
Outlook outlook_of(const probe::Assessment& assessment, const std::vector<std::string>& ids);
Outlook outlook_of(const probe::Trace& trace, const report::Report& report);

}  // namespace trainlint::optimize
