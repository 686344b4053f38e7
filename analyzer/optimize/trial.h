#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/fix/draft.h"
#include "analyzer/optimize/change_set.h"
#include "analyzer/optimize/differences.h"

namespace trainlint::optimize {

/// The changes that are on, as a number; and the file in which a trial lists the sites that it
/// runs.
inline constexpr const char* kChangesVariable = "TRAINLINT_TRIAL";
inline constexpr const char* kSitesVariable = "TRAINLINT_TRIAL_SITES";

/// How one set of changes fills a slot, for each subset that differs from the original.
struct Alternatives {
  ChangeSet changes = 0;
  size_t site = 0;  ///< Its number among all.
  std::map<ChangeSet, Filling> fillings;
};

/// Builds one program that holds the original and every combination of the changes. It knows
/// nothing of rules: it compares drafts statement by statement, and puts a switch round what
/// differs.
class Trial {
 public:
  /// Gives a draft for each set.
  using Drafts = std::function<std::vector<fix::Draft>(const std::vector<ChangeSet>&)>;
  /// Gives a file's text before any change; empty for a file that a change makes.
  using Originals = std::function<std::string(const std::string&)>;

  Trial(ChangeSet changes, const Drafts& drafts, const Originals& originals);

  /// Changes that cannot be switched, such as one to a member's type, are settled when it is built.
  [[nodiscard]] ChangeSet switchable() const { return all_ & ~settled_; }
  /// Answers a compiler's error in these changes with a wider switch, then with none.
  void distrust(ChangeSet changes);
  /// Leaves these changes out for good.
  void settle(ChangeSet changes);

  /// The files of a trial whose settled changes are on if they are in `on`.
  [[nodiscard]] UnsavedFiles texts(ChangeSet on) const;
  /// The changes that wrote a line of such a file; none for a line of the original.
  static ChangeSet author_of(std::string_view text, size_t line);

  /// Whether an edit of `change` at this place of the original is known not to have run.
  [[nodiscard]] bool missed(ChangeSet change, const std::string& file, size_t offset,
                            const std::set<size_t>& sites_run) const;

  struct File {
    std::string original;
    std::multimap<Slot, Alternatives> slots;
  };

 private:
  using Differences = std::map<std::string, std::map<Slot, Filling>>;

  Differences compare(const fix::Draft& draft, const Originals& originals);
  void add(ChangeSet group, ChangeSet subset, const Differences& differences);
  void find_unswitchable();

  ChangeSet all_;
  ChangeSet settled_ = 0;
  ChangeSet wide_ = 0;  ///< Their declarations are switched with the rest of their block.
  std::map<std::string, File> files_;
  UnsavedFiles headers_;  ///< Made or renewed whole.
  size_t sites_ = 0;
};

}  // namespace trainlint::optimize
