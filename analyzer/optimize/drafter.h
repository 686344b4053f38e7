#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/fix/fixer.h"
#include "analyzer/optimize/change_set.h"
#include "analyzer/optimize/result.h"
#include "analyzer/optimize/settings.h"

namespace trainlint::optimize {

/// The fixes of one rule. They are tried together, since waits, for one, hide each other.
struct Change {
  std::string rule;
  std::vector<fix::Candidate> fixes;
  Changes changes = Changes::kNothing;  ///< With the fixes that follow on from them.
  bool lowers_precision = false;
};

/// Knows the changes that may be tried, and makes the patch for any set of them. It writes nothing.
class Drafter {
 public:
  /// Lints. `lint` must be safe to call from several threads. Throws Error, as do the others.
  Drafter(const pipeline::Request& request, Precision precision, fix::Lint lint);

  [[nodiscard]] const report::Report& report() const { return fixer_.report(); }
  [[nodiscard]] const fix::EditedFiles& files() const { return files_; }
  [[nodiscard]] const Change& change(ChangeSet single) const {
    return changes_.at(index_of(single));
  }
  /// Those that still have a fix.
  [[nodiscard]] ChangeSet all() const;
  [[nodiscard]] ChangeSet of_rule(std::string_view rule) const;
  [[nodiscard]] Changes changes_of(ChangeSet set) const;
  [[nodiscard]] std::string names_of(ChangeSet set) const;
  [[nodiscard]] Entry entry_for(const std::vector<fix::Candidate>& fixes) const;
  [[nodiscard]] const std::vector<Entry>& left_out() const { return left_out_; }

  /// Takes out each fix for which there is a reason.
  void leave_out(const std::function<std::string(ChangeSet, const fix::Candidate&)>& reason);
  /// Drafts each change alone, and takes out the fixes that the fixer refuses.
  void try_each();
  /// Drafts these side by side.
  void prepare(const std::vector<ChangeSet>& sets);
  const fix::Patch& patch(ChangeSet set);

  /// The linter's report on the code with these texts. `on_unit` sees each file that it parsed.
  [[nodiscard]] report::Report lint(const UnsavedFiles& texts,
                                    std::function<void(driver::ParsedUnit&)> on_unit = {}) const;

 private:
  [[nodiscard]] std::string why_not_allowed(const fix::Candidate& fix) const;
  [[nodiscard]] fix::Choice choice_of(ChangeSet set) const;

  std::vector<std::string> named_;  ///< The rules that the user selected by name.
  pipeline::Request request_;
  Precision precision_;
  fix::Lint lint_;
  fix::Fixer fixer_;
  fix::EditedFiles files_;
  std::vector<Change> changes_;
  std::vector<Entry> left_out_;
  std::map<ChangeSet, fix::Patch> patches_;
};

}  // namespace trainlint::optimize
