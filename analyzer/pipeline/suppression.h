#pragma once

#include "analyzer/pipeline/rule_policy.h"
#include "analyzer/report/report.h"

namespace trainlint::pipeline {

/// Applies levels, per-path ignores and NOLINT comments to the findings of one project's report,
/// whose files are described already.
void apply_suppressions(const RulePolicy& policy, bool report_unused, report::Report& report);

}  // namespace trainlint::pipeline
