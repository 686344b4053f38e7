#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "rules/finding.h"

namespace trainlint::report {

/// What a rule's name starts with among other tools' checks.
inline constexpr std::string_view kRulePrefix = "trainlint-";

inline std::string prefixed(std::string_view rule) { return std::string(kRulePrefix).append(rule); }

/// The NOLINT, NOLINTNEXTLINE and NOLINTBEGIN/END comments of one file, read as clang-tidy does.
class Nolints {
 public:
  Nolints(const std::string& path, std::string_view source);

  /// Whether a comment silences `rule` on `line`; it then counts as used.
  bool silence(std::string_view rule, uint32_t line);

  /// Comments for trainlint that cannot work: a block with one end, or an unknown rule.
  [[nodiscard]] std::vector<Note> mistakes() const;
  /// Names in comments for trainlint that silenced nothing, though all their rules ran.
  [[nodiscard]] std::vector<Finding> unused(const std::vector<std::string>& rules_run) const;

 private:
  struct Name {
    std::string pattern;
    bool is_used = false;
  };
  struct Comment {
    SourcePosition at;
    std::string keyword;
    std::vector<Name> names;
    uint32_t first_line = 0;
    uint32_t last_line = 0;  ///< 0 for a block with one end.
  };

  void add(Comment comment);

  std::vector<Comment> comments_;
};

}  // namespace trainlint::report
