#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace trainlint::report {

/// The answer to `--why`, as indented lines that end in their places.
std::string format_why(const Report& report);

}  // namespace trainlint::report
