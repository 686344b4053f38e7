#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/support/files.h"
#include "rules/finding.h"

namespace trainlint::report {

/// The text of source files, each read once when first asked for. Not for sharing between threads.
class SourceLines {
 public:
  SourceLines() = default;
  explicit SourceLines(UnsavedFiles unsaved) : unsaved_(std::move(unsaved)) {}

  [[nodiscard]] std::string_view text(const std::string& path) const { return file(path).text; }
  /// Without its line end, and empty if there is no such line. The first line keeps a byte order
  /// mark, since columns count it.
  [[nodiscard]] std::string_view line(const std::string& path, uint32_t number) const;

  [[nodiscard]] size_t offset_of(const SourcePosition& at) const;
  [[nodiscard]] SourcePosition position_at(const std::string& path, size_t offset) const;
  /// The first column of a place and the one after it, in characters and not bytes.
  [[nodiscard]] std::pair<size_t, size_t> character_columns(const SourcePosition& at) const;

 private:
  struct File {
    std::string text;
    std::vector<std::string_view> lines;
  };
  const File& file(const std::string& path) const;

  UnsavedFiles unsaved_;
  mutable std::map<std::string, std::shared_ptr<File>> files_;
};

}  // namespace trainlint::report
