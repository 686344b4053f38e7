#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "analyzer/fix/choice.h"
#include "analyzer/fix/draft.h"
#include "analyzer/pipeline/lint.h"
#include "analyzer/report/fix_ids.h"

namespace trainlint::fix {

using Lint = std::function<report::Report(const pipeline::Request&)>;

/// Numbers of errors or warnings, by rule or by the compiler's message.
using Counts = std::map<std::string, size_t>;

/// A draft, and what the linter makes of it.
struct CheckedDraft {
  Draft draft;
  report::Report report;
  std::vector<Candidate> candidates;
  std::set<std::string> finding_ids;  ///< Of all findings, with a fix or without.
  Counts errors;
  Counts warnings;
};

/// Lints drafts of one project's code, and gives their fixes the ids that they have in the
/// original.
class Checker {
 public:
  /// Lints the original. Of the rules, `selected` offer fixes; the error rules always run.
  Checker(pipeline::Request request, Lint lint, std::vector<std::string> selected);
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  [[nodiscard]] const CheckedDraft& original() const { return original_; }
  [[nodiscard]] CheckedDraft check(Draft draft) const;

 private:
  [[nodiscard]] CheckedDraft lint(Draft draft) const;
  void identify_fixes(CheckedDraft& checked) const;

  pipeline::Request request_;
  Lint lint_;
  std::vector<std::string> selected_;
  CheckedDraft original_;
  report::FixIds ids_;
  std::set<std::string> original_candidates_;
};

/// A key whose count has grown; empty if none has.
std::string first_increase(const Counts& before, const Counts& after);

}  // namespace trainlint::fix
