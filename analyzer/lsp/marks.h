#pragma once

#include <string>
#include <vector>

#include "analyzer/lsp/document.h"
#include "analyzer/lsp/settings.h"
#include "analyzer/report/report.h"

namespace trainlint::lsp {

/// What a report has to say in one open file: the findings whose site or path is in it, and what
/// could not be analyzed.
std::vector<Mark> marks_for(const std::string& path, const report::Report& report,
                            const Documents& documents, const Settings& settings);

/// Says at the top of a file that it was not analyzed.
Mark failure_mark(std::string_view reason);

}  // namespace trainlint::lsp
