#pragma once

#include <llvm/ADT/StringRef.h>

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analyzer/ir/node.h"
#include "analyzer/support/files.h"

namespace trainlint::rules::fixes {

/// One file's text, with what an edit needs to know of its layout. Offsets are in bytes.
class SourceText {
 public:
  explicit SourceText(std::string text);

  [[nodiscard]] uint32_t size() const { return static_cast<uint32_t>(text_.size()); }
  /// '\0' outside the text.
  [[nodiscard]] char at(uint32_t offset) const { return offset < size() ? text_[offset] : '\0'; }
  [[nodiscard]] llvm::StringRef slice(uint32_t begin, uint32_t end) const {
    return llvm::StringRef(text_).slice(begin, end);
  }
  [[nodiscard]] uint32_t offset_of(const ir::Location& location) const;

  [[nodiscard]] uint32_t line_begin(uint32_t offset) const;
  /// Before the line break.
  [[nodiscard]] uint32_t line_end(uint32_t offset) const;
  /// The break that ends this line, or else the one before it.
  [[nodiscard]] llvm::StringRef line_break(uint32_t offset) const;
  [[nodiscard]] llvm::StringRef indentation(uint32_t offset) const;
  /// The line before the one that holds the offset, trimmed; empty for the first.
  [[nodiscard]] llvm::StringRef line_above(uint32_t offset) const;

  [[nodiscard]] bool starts_line(uint32_t offset) const;
  /// Whether nothing but a `//` comment follows on the line.
  [[nodiscard]] bool ends_line(uint32_t offset) const;
  /// Skips white space and comments.
  [[nodiscard]] uint32_t next_token(uint32_t offset) const;
  /// Whether a preprocessor line starts in between.
  [[nodiscard]] bool has_directive(uint32_t begin, uint32_t end) const;

 private:
  std::string text_;
  std::vector<uint32_t> line_begins_;
};

/// Reads each file once, when it is first asked for.
class Sources {
 public:
  explicit Sources(const UnsavedFiles& unsaved) : unsaved_(unsaved) {}
  const SourceText& of(const std::string& path);

 private:
  const UnsavedFiles& unsaved_;
  std::map<std::string, SourceText> files_;
};

}  // namespace trainlint::rules::fixes
