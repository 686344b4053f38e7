#include "analyzer/report/source_lines.h"

#include <algorithm>

#include "analyzer/support/text.h"

namespace trainlint::report {

const SourceLines::File& SourceLines::file(const std::string& path) const {
  std::shared_ptr<File>& file = files_[path];
  if (!file) {
    file = std::make_shared<File>(File{read_source(path, unsaved_).text});
    file->lines = text::lines(file->text);
  }
  return *file;
}

std::string_view SourceLines::line(const std::string& path, uint32_t number) const {
  const std::vector<std::string_view>& lines = file(path).lines;
  return number >= 1 && number <= lines.size() ? lines[number - 1] : std::string_view();
}

size_t SourceLines::offset_of(const SourcePosition& at) const {
  const auto& [text, lines] = file(at.file);
  if (at.line == 0 || at.line > lines.size()) return text.size();
  return lines[at.line - 1].data() - text.data() + at.column - 1;
}

SourcePosition SourceLines::position_at(const std::string& path, size_t offset) const {
  const File& source = file(path);
  const std::string_view before = std::string_view(source.text).substr(0, offset);
  const size_t line_begin = before.find_last_of("\r\n") + 1;
  const auto line = std::ranges::partition_point(source.lines, [&](std::string_view earlier) {
    return earlier.data() < before.data() + line_begin;
  });
  return {path, static_cast<uint32_t>(line - source.lines.begin() + 1),
          static_cast<uint32_t>(before.size() - line_begin + 1)};
}

std::pair<size_t, size_t> SourceLines::character_columns(const SourcePosition& at) const {
  const auto column_after = [&](size_t bytes) {
    const std::string before =
        text::valid_utf8(text::without_bom(line(at.file, at.line).substr(0, bytes)));
    const auto starts_character = [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; };
    return static_cast<size_t>(std::ranges::count_if(before, starts_character)) + 1;
  };
  const size_t start = std::max(at.column, 1U) - 1;
  return {column_after(start), column_after(start + std::max(at.length, 1U))};
}

}  // namespace trainlint::report
