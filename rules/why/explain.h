#pragma once

#include "analyzer/analysis/facts/facts.h"
#include "rules/results.h"

namespace trainlint::rules::why {

/// What one program's run knows of a line. Empty if the program does not reach it.
WhyLines explain(const analysis::Facts& facts, analysis::HostCode& host_code,
                 const analysis::SourceLine& line);

}  // namespace trainlint::rules::why
