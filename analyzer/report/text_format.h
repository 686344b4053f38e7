#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace trainlint::report {

/// The findings as a compiler would print them.
std::string format_text(const Report& report, bool colour);

/// One finding, with its source line, notes and help.
std::string format_finding(const Finding& finding, const Report& report, bool colour);

}  // namespace trainlint::report
