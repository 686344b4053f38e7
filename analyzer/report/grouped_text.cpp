#include "analyzer/report/grouped_text.h"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

#include "analyzer/report/causes.h"
#include "analyzer/report/groups.h"
#include "analyzer/report/importance.h"
#include "analyzer/report/text_format.h"
#include "analyzer/support/text.h"
#include "rules/catalogue.h"

namespace trainlint::report {
namespace {

constexpr size_t kMostUngrouped = 20;
constexpr size_t kMostFiles = 5;
constexpr size_t kMostLines = 10;

size_t count_loops(llvm::ArrayRef<const Finding*> findings) {
  std::set<std::pair<std::string_view, uint32_t>> loops;
  for (const Finding* finding : findings) {
    for (const EvidenceSite& site : finding->sites) {
      if (site.role == "loop") loops.emplace(site.file, site.line);
    }
  }
  return loops.size();
}

std::string overview(const std::vector<Group>& groups, size_t total) {
  std::vector<Group> rows;
  size_t width = 0;
  for (const Group& group : groups) {
    const Finding& first = *group.front();
    if (rows.empty() || rows.back().front()->rule != first.rule ||
        rows.back().front()->level != first.level) {
      rows.emplace_back();
    }
    llvm::append_range(rows.back(), group);
    width = std::max(width, first.rule.size());
  }
  std::string out = fmt::format("{} findings, grouped by remedy (--no-group shows each):\n", total);
  for (const Group& row : rows) {
    const Finding& first = *row.front();
    const rules::Rule* rule = rules::find_rule(first.rule);
    out += fmt::format("{:5}  {:7}  {:{}}  {}\n", row.size(), name_of(first.level), first.rule,
                       width, rule != nullptr ? rule->summary : "");
  }
  return out;
}

/// Where all but the first of the group are, with the files that hold most of them first.
std::string other_places(const Group& group, const Report& report) {
  std::map<std::string, std::vector<std::string>> by_file;
  for (const Finding* finding : llvm::drop_begin(group)) {
    by_file[finding->at.file].push_back(std::to_string(finding->at.line));
  }
  std::vector<std::pair<std::string, std::vector<std::string>>> files(by_file.begin(),
                                                                      by_file.end());
  std::ranges::stable_sort(files, std::greater(), [](auto& file) { return file.second.size(); });

  const size_t loops = count_loops(group);
  std::string out = fmt::format("and {} more like it", group.size() - 1);
  if (loops > 0) out += loops == 1 ? ", in the same loop" : fmt::format("; {} loops in all", loops);
  out += ":\n";
  size_t left = group.size() - 1;
  for (const auto& [file, lines] : llvm::ArrayRef(files).take_front(kMostFiles)) {
    out += fmt::format("  {}:{}\n", text::printable(report.shown(file)),
                       text::list(lines, kMostLines));
    left -= lines.size();
  }
  if (left == 0) return out;
  return out +
         fmt::format("  and {} in {}\n", left, text::count(files.size() - kMostFiles, "more file"));
}

}  // namespace

std::string format_grouped_text(const Report& report, bool colour) {
  const std::vector<Finding> findings = one_per_cause(report.findings);
  if (findings.size() <= kMostUngrouped) {
    std::string out;
    for (const Finding* finding : by_importance(findings)) {
      out += format_finding(*finding, report, colour) + "\n";
    }
    return out;
  }
  const std::vector<Group> groups = group_findings(findings);
  std::string out = overview(groups, findings.size()) + "\n";
  for (const Group& group : groups) {
    out += format_finding(*group.front(), report, colour);
    if (group.size() > 1) out += other_places(group, report);
    out += "\n";
  }
  return out;
}

}  // namespace trainlint::report
