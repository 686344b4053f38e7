#pragma once

#include <map>
#include <optional>
#include <string>

#include "analyzer/support/files.h"

namespace trainlint::fix {

/// What `patch -p1` and `git apply` take, and the folder to run them in.
struct Diff {
  std::string text;
  std::string folder;
};

/// What files held before they were edited, and the way back to the disk.
class EditedFiles {
 public:
  /// Keeps the file's present bytes, or its absence. False if it had done so before.
  bool remember(const std::string& path);
  /// Nothing for a file that is to be made.
  [[nodiscard]] const std::optional<std::string>& original(const std::string& path) const {
    return originals_.at(path);
  }

  /// Its folder is `folder`, unless a file lies outside that.
  [[nodiscard]] Diff diff(const UnsavedFiles& texts, std::string folder) const;
  /// A file that is no longer as it was remembered; empty if there is none.
  [[nodiscard]] std::string first_changed() const;
  /// Why the file must be left alone; empty if it may be written.
  [[nodiscard]] std::string obstacle(const std::string& path) const;
  /// Writes all the files, or none if one of them cannot be prepared. Throws Error.
  void write(const UnsavedFiles& texts) const;

  /// The text in the encoding that the file had.
  [[nodiscard]] std::string encoded(const std::string& path, const std::string& text) const;

 private:
  std::map<std::string, std::optional<std::string>> originals_;
};

/// Replaces or makes one file in one step. It keeps its mode and owner. Throws Error.
void replace_file(const std::string& path, const std::string& bytes);

}  // namespace trainlint::fix
