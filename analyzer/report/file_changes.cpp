#include "analyzer/report/file_changes.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

#include "analyzer/report/include_lines.h"
#include "analyzer/support/paths.h"
#include "rules/fixes/remedies_header.h"

namespace trainlint::report {
namespace {

using rules::fixes::kRemediesHeader;

constexpr std::string_view kRemedies =
#include "remedies.inc"
    ;

/// A copy beside the file or above it, else where a new one goes. An #include relative to the
/// file needs no change to the build.
std::string remedies_for(const std::string& file, const Report& report, FileChanges& changes) {
  for (const std::string& folder : paths::ancestors(paths::parent(file))) {
    std::string copy = paths::join(folder, kRemediesHeader);
    if (changes.contains(copy) || paths::exists(copy) || !report.sources.text(copy).empty()) {
      return copy;
    }
    if (folder == report.working_folder || !paths::is_within(folder, report.working_folder)) break;
  }
  std::string copy = paths::join(paths::parent(file), kRemediesHeader);
  changes[copy] = {.is_new = true, .edits = {{.file = copy, .text = std::string(kRemedies)}}};
  return copy;
}

}  // namespace

FileChanges file_changes(const std::vector<Edit>& edits, const Report& report) {
  FileChanges changes;
  std::map<std::string, std::set<std::string>> headers;
  for (const Edit& edit : edits) {
    changes[edit.file].edits.push_back(edit);
    if (!edit.header.empty()) headers[edit.file].insert(edit.header);
  }
  for (const auto& [file, needed] : headers) {
    const std::string_view text = report.sources.text(file);
    std::vector<std::string> lines;
    for (const std::string& header : needed) {
      if (includes(text, header)) continue;
      lines.push_back(
          header == kRemediesHeader
              ? fmt::format("#include \"{}\"", paths::relative(remedies_for(file, report, changes),
                                                               paths::parent(file)))
              : fmt::format("#include <{}>", header));
    }
    std::vector<Edit>& own = changes[file].edits;
    if (!lines.empty()) own.insert(own.begin(), insert_includes(file, text, lines));
  }
  for (auto& [file, change] : changes) llvm::stable_sort(change.edits, comes_before);
  return changes;
}

}  // namespace trainlint::report
