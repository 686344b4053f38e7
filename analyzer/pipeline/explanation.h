#pragma once

#include "analyzer/analysis/input.h"
#include "analyzer/pipeline/rule_policy.h"
#include "analyzer/report/report.h"

namespace trainlint::pipeline {

/// Completes what the programs say of a line with what became of its file and its findings.
/// `found` is what every rule found, and `report` what is left of it for the user.
rules::WhyLines complete_explanation(rules::WhyLines lines, const analysis::SourceLine& line,
                                     const std::vector<Finding>& found, const RulePolicy& policy,
                                     const report::Report& report);

}  // namespace trainlint::pipeline
