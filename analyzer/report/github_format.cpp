#include <fmt/format.h>

#include "analyzer/report/ci_formats.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::report {
namespace {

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

}  // namespace

std::string format_github(const Report& report, const std::string& repository) {
  const auto shown = [&](const std::string& path) { return paths::relative(path, repository); };
  std::string out;
  for (const Finding& finding : report.findings) {
    std::string message = finding.message;
    for (const Note& note : finding.notes) {
      message += fmt::format("\n{}:{}: {}", shown(note.at.file), note.at.line, note.message);
    }
    if (!finding.help.empty()) message += "\nhelp: " + finding.help;
    const auto [first, end] = report.sources.character_columns(finding.at);
    out += fmt::format("::{} file={},line={},col={},endColumn={},title={}::{}\n",
                       finding.level == Level::kAdvice ? "notice" : name_of(finding.level),
                       as_property(shown(finding.at.file)), finding.at.line, first, end,
                       as_property("trainlint: " + finding.rule), as_message(message));
  }
  for (const FileReport& file : report.files) {
    const bool has_failed = file.status == Status::kFailed;
    if (!has_failed && file.status != Status::kPartial) continue;
    out += fmt::format(
        "::{} file={},title={}::{}\n", has_failed ? "error" : "warning",
        as_property(shown(file.path)),
        as_property(has_failed ? "trainlint: not analyzed" : "trainlint: only partly analyzed"),
        as_message(file.reason));
  }
  return out;
}

}  // namespace trainlint::report
