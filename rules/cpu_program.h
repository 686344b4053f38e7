#pragma once

#include "analyzer/analysis/facts/facts.h"
#include "rules/finding.h"
#include "rules/fixes/source_text.h"

namespace trainlint::rules {

/// Says why the program was taken to run on the CPU, at the place that decides it.
Note explain_cpu_program(const analysis::Facts& facts, fixes::Sources& sources);

}  // namespace trainlint::rules
