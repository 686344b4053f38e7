#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/project/configuration.h"
#include "rules/catalogue.h"

namespace trainlint::pipeline {

using Rules = std::vector<const rules::Rule*>;

/// The rules that a name, a glob, a category, "all" or "default" stands for. Throws Error if there
/// is none.
Rules rules_matching(std::string_view pattern);

/// Which rules run, at what level and where, by the configuration and the command line together.
class RulePolicy {
 public:
  /// A `select` replaces the configuration's choice; `ignore` adds to it. Throws Error for an
  /// unknown rule.
  RulePolicy(const project::Configuration& configuration, const std::vector<std::string>& select,
             const std::vector<std::string>& ignore);

  /// In the catalogue's order.
  [[nodiscard]] const Rules& rules() const { return rules_; }
  /// The speed rules that are off only because they are advice. The summary counts their findings.
  [[nodiscard]] const Rules& counted_rules() const { return counted_rules_; }
  /// On choices that cannot have been meant.
  [[nodiscard]] const std::vector<std::string>& hints() const { return hints_; }
  [[nodiscard]] Level level_of(const Finding& finding) const;
  [[nodiscard]] bool ignores(const Finding& finding) const;

 private:
  struct LevelChange {
    Level usual;
    Level chosen;
  };
  Rules rules_;
  Rules counted_rules_;
  std::vector<std::string> hints_;
  std::map<std::string_view, LevelChange> levels_;
  std::vector<std::pair<project::PathPatterns, Rules>> path_ignores_;
};

}  // namespace trainlint::pipeline
