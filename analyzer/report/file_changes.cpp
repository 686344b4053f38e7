#include "analyzer/report/file_changes.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

#include "analyzer/report/include_lines.h"
#include "analyzer/report/remedies_copy.h"
#include "analyzer/support/paths.h"
#include "rules/fixes/remedies_header.h"

namespace trainlint::report {
namespace {

using rules::fixes::kRemediesHeader;

bool is_at_hand(const std::string& path, const Report& report) {
  return paths::exists(path) || !report.sources.text(path).empty();
}

std::string remedies_line(const std::string& file, const Report& report, FileChanges& changes) {
  const std::string copy = remedies_header_for(file, report);
  if (!is_at_hand(copy, report)) {
    changes[copy] = {.is_new = true,
                     .edits = {{.file = copy, .text = std::string(remedies_text())}}};
  }
  // An #include that is relative to the file needs no change to the build.
  return fmt::format("#include \"{}\"", paths::relative(copy, paths::parent(file)));
}

/// All of the project's copies, since the one that a file includes first hides the others.
void renew_remedies(const std::string& file, const Report& report, FileChanges& changes) {
  std::vector<std::string> copies{remedies_header_for(file, report)};
  const ProjectPlace* project = report.project_of(file);
  for (const FileReport& other : report.files) {
    if (project != nullptr && paths::name(other.path) == kRemediesHeader &&
        paths::is_within(other.path, project->folder)) {
      copies.push_back(other.path);
    }
  }
  for (const std::string& copy : copies) {
    const std::string_view text = report.sources.text(copy);
    if (changes.contains(copy) || !is_earlier_remedies(text)) continue;
    changes[copy].edits = {{.file = copy,
                            .end = static_cast<uint32_t>(text.size()),
                            .text = remedies_in_place_of(text)}};
  }
}

}  // namespace

std::string remedies_header_for(const std::string& file, const Report& report) {
  const std::string folder = paths::parent(file);
  std::string beside = paths::join(folder, kRemediesHeader);
  const ProjectPlace* project = report.project_of(file);
  if (project == nullptr) return beside;
  for (const std::string& above : paths::ancestors(folder)) {
    std::string copy = paths::join(above, kRemediesHeader);
    if (is_at_hand(copy, report)) return copy;
    if (above == project->folder) break;
  }
  // An #include has no escapes.
  const std::string spelling = paths::relative(project->remedies_header, folder);
  return spelling.find_first_of("\"\\\r\n") == std::string::npos ? project->remedies_header
                                                                 : beside;
}

FileChanges file_changes(const std::vector<Edit>& edits, const Report& report) {
  FileChanges changes;
  std::map<std::string, std::set<std::string>> headers;
  for (const Edit& edit : edits) {
    changes[edit.file].edits.push_back(edit);
    if (!edit.header.empty()) headers[edit.file].insert(edit.header);
  }
  for (const auto& [file, needed] : headers) {
    const std::string_view text = report.sources.text(file);
    if (needed.contains(std::string(kRemediesHeader))) renew_remedies(file, report, changes);
    std::vector<std::string> lines;
    for (const std::string& header : needed) {
      if (includes(text, header)) continue;
      lines.push_back(header == kRemediesHeader ? remedies_line(file, report, changes)
                                                : fmt::format("#include <{}>", header));
    }
    std::vector<Edit>& own = changes[file].edits;
    if (!lines.empty()) own.insert(own.begin(), insert_includes(file, text, lines));
  }
  for (auto& [file, change] : changes) llvm::stable_sort(change.edits, comes_before);
  return changes;
}

}  // namespace trainlint::report
