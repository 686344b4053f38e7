#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/project/libtorch.h"
#include "analyzer/report/source_lines.h"
#include "rules/results.h"

namespace trainlint::report {

enum class Status : uint8_t { kComplete, kPartial, kSkipped, kFailed };

struct FileReport {
  std::string path;
  Status status = Status::kComplete;
  std::string reason;
  bool is_selected = false;  ///< If not, it was parsed for the sake of one that is.
};

/// What kept code from being analyzed, over all files. Each list is sorted.
struct Gaps {
  std::vector<std::string> missing_headers;
  std::vector<Note> errors;    ///< The first of each file that lacks no header.
  std::vector<Note> inactive;  ///< Conditions that hide a backward() call.
  std::vector<SourcePosition> lost_lines;
  std::vector<Note> unfinished;
  std::vector<Note>
      on_cpu;  ///< Why programs were taken to use no GPU, so that its rules were silent.
};

struct ProjectPlace {
  std::string folder;
  std::string remedies_header;  ///< The project's copy, or where a fix puts one.
};

/// Everything that a run has to say. All paths are absolute.
struct Report {
  std::vector<Finding> findings;
  std::vector<FileReport> files;
  std::vector<std::string> presumed_build_folders;  ///< Left out for their names alone.
  std::vector<std::string> unknown_sources;         ///< Left out for their kind, such as HIP.
  std::vector<ProjectPlace> projects;               ///< Those that have a fix.
  std::vector<SourcePosition> training_loops;
  std::vector<SourcePosition> inference_loops;
  std::vector<project::LibTorch> libtorches;
  std::vector<std::string> rules_run;
  Gaps gaps;
  size_t suppressed = 0;  ///< Findings that a comment or the configuration silenced.
  size_t baselined = 0;
  size_t chances = 0;  ///< Findings of the speed rules that were not selected.
  size_t parsed_units = 0;
  size_t cached_units = 0;
  size_t analyzed_programs = 0;
  size_t cached_programs = 0;
  rules::WhyLines why;
  std::vector<std::string> notices;
  /// On settings that do not do what they seem to. The plugins leave these out, since a build
  /// would repeat them for every file, and may treat them as errors.
  std::vector<std::string> hints;
  bool is_preview = false;     ///< It describes the code after fixes that were not written.
  std::string working_folder;  ///< Paths are shown relative to it.
  SourceLines sources;

  /// Adds the report of another project, and puts every list in order.
  void merge(Report other);
  [[nodiscard]] std::string shown(const std::string& path) const;
  /// As "FILE:LINE".
  [[nodiscard]] std::string shown(const SourcePosition& at) const;
  /// The innermost that holds the file; null if none does.
  [[nodiscard]] const ProjectPlace* project_of(const std::string& file) const;
  [[nodiscard]] size_t count(Status status) const;
};

std::string_view name_of(Status status);
std::string_view name_of(Level level);
/// For "advice", "warning" or "error".
Level level_named(std::string_view name);

/// The title, with a warning if the fix is unsafe.
std::string label_of(const Fix& fix);

}  // namespace trainlint::report
