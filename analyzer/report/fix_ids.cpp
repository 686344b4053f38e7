#include "analyzer/report/fix_ids.h"

#include <fmt/format.h>

#include "analyzer/report/fingerprint.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::report {

unsigned FixIds::equal_lines_before(const SourcePosition& at) const {
  auto& [by_line, by_code] = repeats_[at.file];
  while (by_line.size() <= at.line) {
    by_line.push_back(by_code[tokens_of(report_.sources.line(at.file, by_line.size()))]++);
  }
  return by_line[at.line];
}

std::string FixIds::of(const std::string& rule, const SourcePosition& at) const {
  constexpr size_t kDigits = 12;
  const ProjectPlace* project = report_.project_of(at.file);
  const std::string& top = project != nullptr ? project->folder : report_.working_folder;
  const std::string_view line = report_.sources.line(at.file, at.line);
  const std::string place =
      fmt::format("{}\n{}\n{}\n{}", paths::relative(at.file, top), tokens_of(line),
                  tokens_of(line.substr(0, at.column - 1)), equal_lines_before(at));
  return rule + ":" + text::digest(place).substr(0, kDigits);
}

}  // namespace trainlint::report
