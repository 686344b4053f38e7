#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace trainlint::report {

/// The text format for reading, the most important first: a few findings as they are, and many as
/// a table of their rules, then one finding for each remedy with the places of the others.
std::string format_grouped_text(const Report& report, bool colour);

}  // namespace trainlint::report
