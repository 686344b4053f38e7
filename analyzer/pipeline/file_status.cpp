#include "analyzer/pipeline/file_status.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <map>
#include <set>

#include "analyzer/support/text.h"

namespace trainlint::pipeline {
namespace {

using report::Status;

/// What is wrong in one file, or in one unit with all its headers.
struct Faults {
  std::set<std::string> missing_headers;
  std::set<SourcePosition> lost_lines;
  std::optional<Note> first_error;
  std::optional<Note> inactive;
  std::optional<Note> unfinished;
};

Note note_of(const driver::Problem& problem) {
  return {{problem.file, problem.line, 1}, problem.text};
}

std::string reason_for(const Faults& faults, const report::Report& report) {
  constexpr size_t kMostListed = 5;
  std::vector<std::string> parts;
  if (!faults.missing_headers.empty()) {
    parts.push_back(
        "missing " +
        text::list({faults.missing_headers.begin(), faults.missing_headers.end()}, kMostListed));
  } else if (faults.first_error) {
    parts.push_back(fmt::format("error at {}: {}", report.shown(faults.first_error->at),
                                faults.first_error->message));
  }
  if (!faults.lost_lines.empty()) {
    std::vector<std::string> places;
    places.reserve(faults.lost_lines.size());
    for (const SourcePosition& at : faults.lost_lines) places.push_back(report.shown(at));
    parts.push_back("tensor code lost at " + text::list(places, kMostListed));
  }
  if (faults.inactive) {
    parts.push_back(fmt::format("training code hidden by '{}' at {}", faults.inactive->message,
                                report.shown(faults.inactive->at)));
  }
  if (faults.unfinished) parts.push_back(faults.unfinished->message);
  return llvm::join(parts, "; ");
}

/// A fault counts for the file that holds it and for the unit's source.
void collect(const driver::ParsedUnit& unit, std::map<std::string, Faults>& faults,
             report::Gaps& gaps) {
  const auto blame = [&](const std::string& file, const auto& change) {
    change(faults[file]);
    change(faults[unit.path]);
  };
  for (const std::string& file : unit.files_read) faults.try_emplace(file);
  faults.try_emplace(unit.path);
  for (const driver::Problem& header : unit.problems.missing_headers) {
    blame(header.file, [&](Faults& of) { of.missing_headers.insert(header.text); });
    gaps.missing_headers.push_back(header.text);
  }
  for (const driver::Problem& error : unit.problems.errors) {
    blame(error.file,
          [&](Faults& of) { of.first_error = of.first_error.value_or(note_of(error)); });
  }
  // Beside a missing header, errors are only its echo.
  if (unit.problems.missing_headers.empty() && !unit.problems.errors.empty()) {
    gaps.errors.push_back(note_of(unit.problems.errors.front()));
  }
  for (const driver::Problem& condition : unit.problems.inactive) {
    blame(condition.file, [&](Faults& of) { of.inactive = note_of(condition); });
    gaps.inactive.push_back(note_of(condition));
  }
  for (const driver::Problem& lost : unit.problems.lost) {
    const SourcePosition at = note_of(lost).at;
    blame(at.file, [&](Faults& of) { of.lost_lines.insert(at); });
    gaps.lost_lines.push_back(at);
  }
}

}  // namespace

void describe_files(const project::Plan& plan, const std::vector<driver::ParsedUnit>& units,
                    const std::vector<Note>& unfinished,
                    const std::vector<SourcePosition>& failed_programs, report::Report& report) {
  std::set<std::string> listed(plan.selected_files.begin(), plan.selected_files.end());
  std::map<std::string, std::string> failures = plan.unreadable;
  std::map<std::string, Faults> faults;
  for (const driver::ParsedUnit& unit : units) {
    listed.insert(unit.path);
    if (unit.has_ir()) {
      collect(unit, faults, report.gaps);
    } else {
      failures[unit.path] = unit.failure;
    }
  }
  for (const Note& note : unfinished) {
    faults[note.at.file].unfinished = note;
    if (llvm::is_contained(failed_programs, note.at))
      failures[note.at.file] = fmt::format("line {}: {}", note.at.line, note.message);
  }
  llvm::append_range(report.gaps.unfinished, unfinished);
  for (const auto& [path, reason] : failures) listed.insert(path);

  for (const std::string& path : listed) {
    report::FileReport file{path, Status::kSkipped, "no analyzed file includes it"};
    const auto skipped = plan.skipped.find(path);
    if (const auto failure = failures.find(path); failure != failures.end()) {
      file = {path, Status::kFailed, failure->second};
    } else if (const auto read = faults.find(path); read != faults.end()) {
      file.reason = reason_for(read->second, report);
      file.status = file.reason.empty() ? Status::kComplete : Status::kPartial;
    } else if (skipped != plan.skipped.end()) {
      file.reason = skipped->second;
    }
    file.is_selected = std::ranges::binary_search(plan.selected_files, path);
    report.files.push_back(std::move(file));
  }
}

}  // namespace trainlint::pipeline
