#pragma once

#include <span>

#include "analyzer/analysis/facts/facts.h"
#include "analyzer/support/files.h"
#include "rules/catalogue.h"
#include "rules/results.h"

namespace trainlint::rules {

/// Runs the rules over one program. Fixes read the text of the files that they edit. With a
/// `watched` line, the result also explains that line.
ProgramResult check(const analysis::Facts& facts, analysis::HostCode& host_code,
                    std::span<const Rule* const> rules, const UnsavedFiles& unsaved,
                    const std::optional<analysis::SourceLine>& watched);

/// Where the program starts, and that function's name.
Note describe_entry(const analysis::EntryPoint& entry);

}  // namespace trainlint::rules
