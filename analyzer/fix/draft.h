#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "analyzer/report/file_changes.h"

namespace trainlint::fix {

/// The project's code with some rounds of edits made in memory. It knows where the text has moved.
class Draft {
 public:
  /// `sources` is the code as this draft has it.
  void apply(report::FileChanges changes, const report::SourceLines& sources);

  /// The files that were edited or made.
  [[nodiscard]] const UnsavedFiles& texts() const { return texts_; }
  [[nodiscard]] size_t rounds() const { return rounds_.size(); }

  /// Where a place was before any edit. New text counts as lying at the start of its edit.
  [[nodiscard]] size_t original_offset(const std::string& file, size_t offset) const;
  /// Where the text is now that an edit wrote in the given round, counted from 0.
  [[nodiscard]] size_t present_offset(const Edit& edit, size_t round) const;

 private:
  UnsavedFiles texts_;
  std::vector<report::FileChanges> rounds_;
};

}  // namespace trainlint::fix
