#include "rules/fixes/source_text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

#include "analyzer/support/text.h"

namespace trainlint::rules::fixes {

SourceText::SourceText(std::string text) : text_(std::move(text)) {
  for (const std::string_view line : text::lines(text_)) {
    line_begins_.push_back(static_cast<uint32_t>(line.data() - text_.data()));
  }
  if (line_begins_.empty()) line_begins_.push_back(0);
}

uint32_t SourceText::offset_of(const ir::Location& location) const {
  const bool is_inside = location.line >= 1 && location.line <= line_begins_.size();
  return is_inside ? line_begins_[location.line - 1] + location.column - 1 : size();
}

uint32_t SourceText::line_begin(uint32_t offset) const {
  return *std::prev(std::ranges::upper_bound(line_begins_, offset));
}

uint32_t SourceText::line_end(uint32_t offset) const {
  return static_cast<uint32_t>(std::min(text_.find_first_of("\r\n", offset), text_.size()));
}

llvm::StringRef SourceText::line_break(uint32_t offset) const {
  const uint32_t end = line_end(offset);
  if (end == size()) return line_begin(offset) != 0 ? line_break(0) : "\n";
  return slice(end, end + (slice(end, end + 2) == "\r\n" ? 2 : 1));
}

llvm::StringRef SourceText::indentation(uint32_t offset) const {
  return slice(line_begin(offset), size()).take_while([](char c) { return c == ' ' || c == '\t'; });
}

llvm::StringRef SourceText::line_above(uint32_t offset) const {
  const uint32_t begin = line_begin(offset);
  return begin != 0 ? slice(line_begin(begin - 1), begin).trim() : "";
}

bool SourceText::starts_line(uint32_t offset) const {
  return line_begin(offset) + indentation(offset).size() == offset;
}

bool SourceText::ends_line(uint32_t offset) const {
  const llvm::StringRef rest = slice(offset, line_end(offset)).trim();
  return rest.empty() || (rest.starts_with("//") && !rest.ends_with("\\"));
}

uint32_t SourceText::next_token(uint32_t offset) const {
  while (offset < size()) {
    if (llvm::isSpace(at(offset))) {
      ++offset;
    } else if (slice(offset, offset + 2) == "//") {
      offset = line_end(offset);
    } else if (slice(offset, offset + 2) == "/*") {
      offset = static_cast<uint32_t>(std::min(text_.find("*/", offset + 2), text_.size()) + 2);
    } else {
      break;
    }
  }
  return std::min(offset, size());
}

bool SourceText::has_directive(uint32_t begin, uint32_t end) const {
  return std::any_of(std::ranges::upper_bound(line_begins_, begin),
                     std::ranges::upper_bound(line_begins_, end),
                     [&](uint32_t line) { return at(line + indentation(line).size()) == '#'; });
}

const SourceText& Sources::of(const std::string& path) {
  auto file = files_.find(path);
  if (file == files_.end()) file = files_.emplace(path, read_source(path, unsaved_).text).first;
  return file->second;
}

}  // namespace trainlint::rules::fixes
