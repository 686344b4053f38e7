#include "runtime_probe/verdicts/source_map.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>
#include <tuple>
#include <vector>

#include "runtime_probe/files.h"
#include "runtime_probe/text.h"

namespace trainlint::probe {
namespace {

namespace fs = std::filesystem;

enum class Likeness : uint8_t { kUnrelated, kEdited, kUnknown, kSame };

/// What survives a change of encoding, line ends or indentation.
std::string essence(std::string_view line) {
  std::string text(line);
  std::erase_if(text, [](unsigned char letter) { return letter <= ' ' || letter > '~'; });
  return text;
}

std::vector<std::string> essential_lines(std::string_view text) {
  std::vector<std::string> lines;
  std::ranges::transform(split_lines(text), std::back_inserter(lines), essence);
  while (!lines.empty() && lines.back().empty()) {
    lines.pop_back();
  }
  return lines;
}

std::vector<std::string> components(const fs::path& path) {
  std::vector<std::string> parts;
  for (const fs::path& part : path.lexically_normal().relative_path()) {
    if (part != "..") {
      parts.push_back(part);
    }
  }
  return parts;
}

struct Overlap {
  size_t length = 0;   ///< Of the common end of two paths, in components.
  bool whole = false;  ///< One path is the end of the other.
};

Overlap overlap(const fs::path& linted, const fs::path& recorded) {
  std::error_code ignored;
  const auto absolute = components(fs::absolute(linted, ignored));
  const auto theirs = components(recorded);
  const size_t length =
      std::mismatch(absolute.rbegin(), absolute.rend(), theirs.rbegin(), theirs.rend()).first -
      absolute.rbegin();
  return {length, length >= std::min(components(linted).size(), theirs.size())};
}

/// Without the linted file at hand, the lines that its findings quote stand for it.
Likeness compare_quotes(const std::vector<std::string>& recorded, const std::string& linted,
                        const Lint& lint) {
  Likeness likeness = Likeness::kUnknown;
  for (const Finding& finding : lint.findings) {
    const std::string quote = finding.file == linted ? essence(finding.source) : "";
    if (quote.empty()) {
      continue;
    }
    if (finding.line == 0 || finding.line > recorded.size() ||
        recorded[finding.line - 1] != quote) {
      return std::ranges::find(recorded, quote) != recorded.end() ? Likeness::kEdited
                                                                  : Likeness::kUnrelated;
    }
    likeness = Likeness::kSame;
  }
  return likeness;
}

Likeness compare(std::string_view recorded_text, const std::string& linted, const Lint& lint) {
  const auto recorded = essential_lines(recorded_text);
  const Likeness by_quotes = compare_quotes(recorded, linted, lint);
  const std::optional<std::string> text = try_read_file(linted);
  if (!text) {
    return by_quotes;
  }
  const auto current = essential_lines(*text);
  if (current == recorded) {
    // The findings may still be from another state of the file.
    return by_quotes >= Likeness::kUnknown ? Likeness::kSame : Likeness::kEdited;
  }
  const std::set<std::string> known(recorded.begin(), recorded.end());
  const size_t shared =
      std::ranges::count_if(current, [&](const std::string& line) { return known.contains(line); });
  return 2 * shared > current.size() ? Likeness::kEdited : Likeness::kUnrelated;
}

std::set<std::string> recorded_files(const Trace& trace) {
  std::set<std::string> files;
  for (const Process& process : trace.processes) {
    for (const Stack& stack : process.stacks) {
      for (const Frame& frame : stack.frames) {
        files.insert(frame.file);
      }
    }
  }
  return files;
}

}  // namespace

SourceMap::SourceMap(const Trace& trace, const Lint& lint) {
  // Trees hold many files of one name, often near copies: the best pairs are taken first.
  std::vector<std::tuple<size_t, Likeness, std::string, std::string>> pairs;
  for (const std::string& recorded : recorded_files(trace)) {
    const auto text = trace.sources.find(recorded);
    for (const std::string& linted : lint.files) {
      if (fs::path(linted).filename() != fs::path(recorded).filename()) {
        continue;
      }
      const Overlap common = overlap(linted, recorded);
      const Likeness likeness =
          text != trace.sources.end() ? compare(text->second, linted, lint) : Likeness::kUnknown;
      if (likeness != Likeness::kUnrelated || common.whole) {
        pairs.emplace_back(common.length, likeness, linted, recorded);
      }
    }
  }
  std::ranges::sort(pairs, std::greater());
  std::set<std::string> taken;
  for (const auto& [length, likeness, linted, recorded] : pairs) {
    if (!matches_.contains(linted) && taken.insert(recorded).second) {
      matches_[linted] = {recorded, likeness <= Likeness::kEdited};
    }
  }
}

std::string SourceMap::recorded_path(const std::string& linted) const {
  const auto match = matches_.find(linted);
  return match != matches_.end() ? match->second.recorded : "";
}

std::string SourceMap::linted_path(const std::string& recorded) const {
  for (const auto& [linted, match] : matches_) {
    if (match.recorded == recorded) {
      return linted;
    }
  }
  return recorded;
}

bool SourceMap::was_edited(const std::string& linted) const {
  const auto match = matches_.find(linted);
  return match != matches_.end() && match->second.edited;
}

}  // namespace trainlint::probe
