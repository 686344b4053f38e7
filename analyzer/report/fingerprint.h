#pragma once

#include <compare>
#include <string>
#include <vector>

#include "analyzer/report/source_lines.h"
#include "rules/finding.h"

namespace trainlint::report {

/// What a finding is known by when its line has moved.
struct Identity {
  std::string file;  ///< Relative to a folder that moves with the project.
  std::string rule;
  std::string function;
  std::string code;  ///< The line's tokens.
  auto operator<=>(const Identity&) const = default;
};

/// The code of a line, without comments or layout.
std::string tokens_of(std::string_view line);

Identity identity_of(const Finding& finding, const SourceLines& sources, const std::string& folder);

/// A different hash for each finding, which stays the same when lines move.
std::vector<std::string> fingerprints(const std::vector<Finding>& findings,
                                      const SourceLines& sources, const std::string& folder);

}  // namespace trainlint::report
