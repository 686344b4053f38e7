#pragma once

#include <vector>

#include "analyzer/driver/parser.h"
#include "analyzer/project/plan.h"
#include "analyzer/report/report.h"

namespace trainlint::pipeline {

/// Adds to the report how far each selected file, and each unit parsed for their sake, was read.
void describe_files(const project::Plan& plan, const std::vector<driver::ParsedUnit>& units,
                    const std::vector<Note>& unfinished,
                    const std::vector<SourcePosition>& failed_programs, report::Report& report);

}  // namespace trainlint::pipeline
