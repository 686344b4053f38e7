#include "analyzer/report/report.h"

#include <algorithm>
#include <array>

#include "analyzer/support/paths.h"

namespace trainlint::report {
namespace {

template <typename Item, typename Key = std::identity>
void merge_into(std::vector<Item>& items, std::vector<Item>& more, const Key& key = {}) {
  std::ranges::move(more, std::back_inserter(items));
  std::ranges::stable_sort(items, {}, key);
  items.erase(std::ranges::unique(items, {}, key).begin(), items.end());
}

}  // namespace

void Report::merge(Report other) {
  merge_into(findings, other.findings, [](const Finding& finding) {
    return std::tie(finding.at.file, finding.at.line, finding.at.column, finding.rule);
  });
  merge_into(files, other.files, &FileReport::path);
  merge_into(presumed_build_folders, other.presumed_build_folders);
  merge_into(unknown_sources, other.unknown_sources);
  merge_into(projects, other.projects, &ProjectPlace::folder);
  merge_into(training_loops, other.training_loops);
  merge_into(inference_loops, other.inference_loops);
  merge_into(gaps.on_cpu, other.gaps.on_cpu, &Note::at);
  merge_into(libtorches, other.libtorches, &project::LibTorch::include_folder);
  merge_into(rules_run, other.rules_run);
  merge_into(notices, other.notices);
  merge_into(hints, other.hints);
  merge_into(gaps.missing_headers, other.gaps.missing_headers);
  merge_into(gaps.lost_lines, other.gaps.lost_lines);
  merge_into(gaps.errors, other.gaps.errors, &Note::at);
  merge_into(gaps.inactive, other.gaps.inactive, &Note::at);
  merge_into(gaps.unfinished, other.gaps.unfinished, &Note::at);
  suppressed += other.suppressed;
  baselined += other.baselined;
  chances += other.chances;
  parsed_units += other.parsed_units;
  cached_units += other.cached_units;
  analyzed_programs += other.analyzed_programs;
  cached_programs += other.cached_programs;
  why.insert(why.end(), other.why.begin(), other.why.end());
}

std::string Report::shown(const std::string& path) const {
  return path.starts_with('/') ? paths::relative(path, working_folder) : path;
}

std::string Report::shown(const SourcePosition& at) const {
  return shown(at.file) + ":" + std::to_string(at.line);
}

const ProjectPlace* Report::project_of(const std::string& file) const {
  for (const std::string& folder : paths::ancestors(file)) {
    const auto project = std::ranges::find(projects, folder, &ProjectPlace::folder);
    if (project != projects.end()) return &*project;
  }
  return nullptr;
}

size_t Report::count(Status status) const {
  return std::ranges::count(files, status, &FileReport::status);
}

std::string_view name_of(Status status) {
  constexpr std::array kNames{"complete", "partial", "skipped", "failed"};
  return kNames.at(static_cast<size_t>(status));
}

std::string_view name_of(Level level) {
  constexpr std::array kNames{"advice", "warning", "error"};
  return kNames.at(static_cast<size_t>(level));
}

Level level_named(std::string_view name) {
  if (name == name_of(Level::kAdvice)) return Level::kAdvice;
  return name == name_of(Level::kError) ? Level::kError : Level::kWarning;
}

std::string label_of(const Fix& fix) {
  return fix.is_safe ? fix.title : fix.title + " (unsafe fix)";
}

}  // namespace trainlint::report
