#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/fix/checker.h"
#include "analyzer/fix/choice.h"
#include "analyzer/fix/edited_files.h"

namespace trainlint::fix {

struct MadeFix : Candidate {
  std::vector<SourcePosition> places;  ///< Where its edits are in the fixed code.
};

struct RefusedFix : Candidate {
  std::string reason;
};

/// Fixes that were made in memory and checked.
struct Patch {
  UnsavedFiles texts;  ///< Each file that was edited or made.
  std::vector<MadeFix> made;
  std::vector<RefusedFix> refused;  ///< Chosen, but taken back.
  Draft draft;                      ///< Knows where the text was before.
};

/// Makes any number of patches for one project, each from the code on disk. It writes nothing:
///
///     Fixer fixer(request, lint);
///     const Patch patch = fixer.make(fixes_with_ids({fixer.candidates().front().id}));
///     fixer.files().write(patch.texts);
class Fixer {
 public:
  /// Lints the code. Throws Error, as do the other functions.
  Fixer(pipeline::Request request, Lint lint);

  /// Of the code before any fix.
  [[nodiscard]] const report::Report& report() const { return report_; }
  [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_; }
  [[nodiscard]] const EditedFiles& files() const { return files_; }

  /// Edits and lints in rounds until no chosen fix is left. A fix is taken back if it leaves its
  /// finding, brings an error, or brings a warning that no other chosen fix removes.
  Patch make(const Choice& choice);
  /// Later patches hold no fix that would edit or make this file.
  void leave_alone(const std::string& path) { left_alone_.insert(path); }

 private:
  class Attempt;

  pipeline::Request request_;
  Lint lint_;
  report::Report report_;
  std::vector<Candidate> candidates_;
  EditedFiles files_;
  std::set<std::string> left_alone_;
};

}  // namespace trainlint::fix
