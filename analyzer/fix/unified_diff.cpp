#include "analyzer/fix/unified_diff.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Transforms/Utils/LongestCommonSequence.h>

#include <span>
#include <vector>

namespace trainlint::fix {
namespace {

constexpr size_t kContext = 3;

using Lines = std::vector<std::pair<size_t, llvm::StringRef>>;

/// Numbered from 0, each with its line end.
Lines lines_of(llvm::StringRef text) {
  Lines lines;
  while (!text.empty()) {
    lines.emplace_back(lines.size(), text.take_front(std::min(text.find('\n'), text.size()) + 1));
    text = text.drop_front(lines.back().second.size());
  }
  return lines;
}

struct Row {
  char sign;
  llvm::StringRef text;
  size_t old_lines_before;
  size_t new_lines_before;
};

std::vector<Row> compare(const Lines& before, const Lines& after) {
  std::vector<std::pair<size_t, size_t>> matches = {{before.size(), after.size()}};
  llvm::longestCommonSequence<size_t, llvm::StringRef>(
      llvm::ArrayRef(before), llvm::ArrayRef(after), std::equal_to<>(),
      [&](size_t old_line, size_t new_line) { matches.emplace_back(old_line, new_line); });
  llvm::sort(matches);
  std::vector<Row> rows;
  size_t i = 0;
  size_t j = 0;
  for (const auto& [old_line, new_line] : matches) {
    for (; i < old_line; ++i) rows.push_back({'-', before[i].second, i, j});
    for (; j < new_line; ++j) rows.push_back({'+', after[j].second, i, j});
    if (i < before.size()) rows.push_back({' ', before[i].second, i, j});
    ++i;
    ++j;
  }
  return rows;
}

std::string hunk_of(std::span<const Row> rows) {
  const auto range = [&](size_t lines_before, char left_out) {
    const size_t count = rows.size() - std::ranges::count(rows, left_out, &Row::sign);
    return fmt::format("{},{}", lines_before + (count != 0 ? 1 : 0), count);
  };
  std::string hunk = fmt::format("@@ -{} +{} @@\n", range(rows.front().old_lines_before, '+'),
                                 range(rows.front().new_lines_before, '-'));
  for (const Row& row : rows) {
    hunk += row.sign + row.text.str();
    if (!row.text.ends_with("\n")) hunk += "\n\\ No newline at end of file\n";
  }
  return hunk;
}

/// A file's name as git writes it in a patch.
std::string spelled(const std::string& name) {
  std::string escaped;
  for (const unsigned char c : name) {
    const bool is_special = c < ' ' || c == '"' || c == '\\';
    escaped += is_special ? fmt::format("\\{:03o}", c) : std::string(1, static_cast<char>(c));
  }
  if (escaped != name) return '"' + escaped + '"';
  // A tab tells patch where a name with spaces ends.
  return name.find(' ') != std::string::npos ? name + '\t' : name;
}

}  // namespace

std::vector<LineEdit> changed_lines(const std::string& before, const std::string& after) {
  std::vector<LineEdit> edits;
  size_t offset = 0;
  for (const Row& row : compare(lines_of(before), lines_of(after))) {
    if (row.sign != ' ' && (edits.empty() || edits.back().end != offset)) {
      edits.push_back({offset, offset});
    }
    if (row.sign != '+') offset += row.text.size();
    if (row.sign == '+') edits.back().text += row.text;
    if (row.sign == '-') edits.back().end = offset;
  }
  return edits;
}

std::string unified_diff(const std::string& name, const std::optional<std::string>& before,
                         const std::string& after) {
  const std::vector<Row> rows = compare(before ? lines_of(*before) : Lines{}, lines_of(after));
  std::string diff = fmt::format("--- {}\n+++ {}\n", before ? spelled("a/" + name) : "/dev/null",
                                 spelled("b/" + name));
  for (size_t first = 0; first < rows.size(); ++first) {
    if (rows[first].sign == ' ') continue;
    size_t last = first;
    for (size_t next = first; next < rows.size() && next <= last + (2 * kContext) + 1; ++next) {
      if (rows[next].sign != ' ') last = next;
    }
    const size_t begin = first - std::min(first, kContext);
    const size_t end = std::min(last + 1 + kContext, rows.size());
    diff += hunk_of(std::span(rows).subspan(begin, end - begin));
    first = last;
  }
  return diff;
}

}  // namespace trainlint::fix
