#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/report/causes.h"
#include "analyzer/report/ci_formats.h"
#include "analyzer/report/importance.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::report {
namespace {

/// GitHub shows the first annotations of each level and step, and leaves the rest in the log.
constexpr size_t kShownPerLevel = 10;

std::string escaped(std::string_view text, std::string_view special) {
  std::string out;
  for (const char c : text::valid_utf8(text)) {
    out += special.find(c) == std::string_view::npos ? std::string(1, c)
                                                     : fmt::format("%{:02X}", static_cast<int>(c));
  }
  return out;
}

std::string as_message(std::string_view text) { return escaped(text, "%\r\n"); }
std::string as_property(std::string_view text) { return escaped(text, "%\r\n:,"); }

struct Annotation {
  std::string_view level;
  std::string properties;
  std::string message;
};

std::string command_for(const Annotation& annotation) {
  return fmt::format("::{} {}::{}\n", annotation.level, annotation.properties,
                     as_message(annotation.message));
}

Annotation annotation_of(const Finding& finding, const Report& report, const std::string& top) {
  std::string message = finding.message;
  for (const Note& note : finding.notes) {
    message +=
        fmt::format("\n{}:{}: {}", paths::relative(note.at.file, top), note.at.line, note.message);
  }
  if (!finding.help.empty()) message += "\nhelp: " + finding.help;
  const auto [first, end] = report.sources.character_columns(finding.at);
  return {finding.level == Level::kAdvice ? "notice" : name_of(finding.level),
          fmt::format("file={},line={},col={},endColumn={},title={}",
                      as_property(paths::relative(finding.at.file, top)), finding.at.line, first,
                      end, as_property("trainlint: " + finding.rule)),
          std::move(message)};
}

Annotation annotation_of(const FileReport& file, const std::string& top) {
  const bool has_failed = file.status == Status::kFailed;
  return {has_failed ? "error" : "warning",
          fmt::format("file={},title={}", as_property(paths::relative(file.path, top)),
                      as_property(has_failed ? "trainlint: not analyzed"
                                             : "trainlint: only partly analyzed")),
          file.reason};
}

/// A notice that counts the annotations past GitHub's limit; empty if there are none.
std::string notice_of_overflow(const std::vector<Annotation>& annotations) {
  std::vector<std::string> left_out;
  for (const std::string_view level : {"error", "warning", "notice"}) {
    const size_t count = std::ranges::count(annotations, level, &Annotation::level);
    // This notice takes a place itself.
    const bool is_crowded = level == "notice" && (!left_out.empty() || count > kShownPerLevel);
    const size_t room = kShownPerLevel - (is_crowded ? 1 : 0);
    if (count > room) left_out.push_back(text::count(count - room, fmt::format("more {}", level)));
  }
  if (left_out.empty()) return {};
  return command_for(
      {"notice", "title=" + as_property("trainlint: more in the log"),
       fmt::format("GitHub shows {} annotations of each level. The step's log has {}.",
                   kShownPerLevel, fmt::join(left_out, " and "))});
}

}  // namespace

std::string format_github(const Report& report, const std::string& repository) {
  std::vector<Annotation> annotations;
  const auto add_files = [&](Status status) {
    for (const FileReport& file : report.files) {
      if (file.status == status) annotations.push_back(annotation_of(file, repository));
    }
  };
  add_files(Status::kFailed);
  const std::vector<Finding> findings = one_per_cause(report.findings);
  for (const Finding* finding : by_importance(findings)) {
    annotations.push_back(annotation_of(*finding, report, repository));
  }
  add_files(Status::kPartial);
  std::string out = notice_of_overflow(annotations);
  for (const Annotation& annotation : annotations) out += command_for(annotation);
  return out;
}

}  // namespace trainlint::report
