#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analyzer/project/path_patterns.h"

namespace trainlint::project {

/// A rule's name or glob, with where it was written, for errors.
struct RulePattern {
  std::string text;
  std::string place;  ///< "FILE:LINE"
};

struct LevelSetting {
  RulePattern rules;
  std::string level;  ///< "error", "warning", "advice" or "off".
};

struct PathIgnore {
  PathPatterns paths;
  std::vector<RulePattern> rules;
};

/// The contents of a .trainlint.yaml. Its paths are made absolute.
struct Configuration {
  std::string folder;
  std::vector<RulePattern> select;
  std::vector<RulePattern> ignore;
  std::vector<LevelSetting> levels;
  PathPatterns exclude;
  std::vector<PathIgnore> path_ignores;
  std::vector<std::string> flags;
  std::string libtorch;
  std::string build_folder;
  std::string baseline;
  std::vector<std::string> step_functions;
  std::vector<std::string> waiting_functions;
  bool report_unused_nolint = false;
  std::vector<std::string> hints;  ///< On what is valid, but cannot have been meant.
};

/// Throws Error, with the line, for anything that it does not understand.
Configuration parse_configuration(std::string_view text, const std::string& path);

/// An empty path gives the defaults.
Configuration read_configuration(const std::string& path);

}  // namespace trainlint::project
