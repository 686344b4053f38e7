#pragma once

#include <string>

#include "analyzer/report/report.h"

namespace trainlint::report {

/// What was seen and what was not, so that a lack of findings can be judged. Long lists are cut
/// unless `verbose` is set.
std::string format_summary(const Report& report, bool verbose);

}  // namespace trainlint::report
