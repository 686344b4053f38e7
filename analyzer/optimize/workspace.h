#pragma once

#include <string>
#include <vector>

#include "analyzer/fix/edited_files.h"

namespace trainlint::optimize {

/// Whether some call has edited the project of this file or folder, and not restored it yet.
bool may_hold_a_trial(const std::string& path);

/// One call's hold on a project: a lock, a private folder in the project's root, and a journal
/// there from which the sources can be restored even after a kill.
class Workspace {
 public:
  /// Restores what an earlier call left. Throws Error if that takes the user's help, or if another
  /// call is at work in this folder, above it or below it.
  explicit Workspace(const std::string& root);
  /// Removes the folder, unless it holds sources that are yet to be restored.
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// The files that an earlier call had left edited.
  [[nodiscard]] const std::vector<std::string>& recovered() const { return recovered_; }

  /// Whether some source is yet to be restored.
  [[nodiscard]] bool has_edits() const;

  /// Writes these texts, until restore(). Throws Error.
  void edit(const fix::EditedFiles& files, const UnsavedFiles& texts);
  /// Takes the edits back, and keeps those that the user has made since. Returns the files that it
  /// wrote or removed. Throws Error, after doing what it can, if the two overlap.
  std::vector<std::string> restore();

 private:
  class Locks {
   public:
    Locks() = default;
    ~Locks();
    Locks(const Locks&) = delete;
    Locks& operator=(const Locks&) = delete;
    /// False if another process holds it.
    bool take(const std::string& path, int flags, int kind);

   private:
    std::vector<int> descriptors_;
  };

  std::string root_;
  std::string folder_;
  std::string journal_;
  Locks locks_;
  std::vector<std::string> recovered_;
};

}  // namespace trainlint::optimize
