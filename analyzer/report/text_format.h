#pragma once

#include <string>
#include <string_view>

#include "analyzer/report/report.h"

namespace trainlint::report {

/// The findings as a compiler would print them.
std::string format_text(const Report& report, bool colour);

/// One finding, with its source line, notes and help.
std::string format_finding(const Finding& finding, const Report& report, bool colour);

/// Text from a file, made safe for a terminal: valid UTF-8 with no control characters.
std::string printable(std::string_view bytes);

}  // namespace trainlint::report
