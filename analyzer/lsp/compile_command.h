#pragma once

#include <string>
#include <vector>

#include "analyzer/lsp/settings.h"
#include "analyzer/project/unit_plan.h"

namespace trainlint::lsp {

/// Whether clangd finds a compilation database for a file by itself, or is configured with one.
bool clangd_has_database(const std::string& path, const Settings& settings);

/// The flags with which clangd should read `unit`'s source, or one of its headers.
std::vector<std::string> command_for_clangd(const std::string& path, const project::UnitPlan& unit,
                                            const Settings& settings);

}  // namespace trainlint::lsp
