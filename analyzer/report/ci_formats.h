#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace trainlint::report {

/// SARIF 2.1.0, for code scanning services and editors.
std::string format_sarif(const Report& report);

/// Workflow commands that GitHub Actions shows as annotations, the most important first. Paths
/// start from `repository`.
std::string format_github(const Report& report, const std::string& repository);

}  // namespace trainlint::report
