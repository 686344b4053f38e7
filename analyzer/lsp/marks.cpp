#include "analyzer/lsp/marks.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "analyzer/report/file_changes.h"
#include "analyzer/report/nolint.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"
#include "analyzer/support/uri.h"
#include "rules/catalogue.h"

namespace trainlint::lsp {
namespace {

using report::Status;
using text::valid_utf8;

enum class Severity : uint8_t { kError = 1, kWarning = 2, kInformation = 3 };

constexpr const char* kNotAnalyzed = "not-analyzed";

Severity severity_of(Level level) {
  if (level == Level::kAdvice) return Severity::kInformation;
  return level == Level::kError ? Severity::kError : Severity::kWarning;
}

Object diagnostic(Severity severity, const std::string& code, std::string_view message) {
  return Object{{"source", "trainlint"},
                {"severity", static_cast<int>(severity)},
                {"code", code},
                {"message", valid_utf8(message)}};
}

class Marker {
 public:
  Marker(const std::string& path, const report::Report& report, const Documents& documents,
         const Settings& settings)
      : path_(path), report_(report), documents_(documents), settings_(settings) {}

  std::vector<Mark> run() && {
    for (const Finding& finding : report_.findings) add(finding);
    for (const report::FileReport& file : report_.files) add(file);
    return std::move(marks_);
  }

 private:
  const Positions& positions_in(const std::string& path) {
    return positions_.try_emplace(path, report_.sources.text(path), settings_.encoding)
        .first->second;
  }

  /// The editor may know an open file by a link to it.
  [[nodiscard]] std::string uri_of(const std::string& path) const {
    const auto open = documents_.find(path);
    return open != documents_.end() ? open->second.uri : uri_of_path(path);
  }

  static std::string place_of(const SourcePosition& at) {
    return fmt::format("{}:{}", paths::name(at.file), at.line);
  }

  Object related(const Note& note) {
    const Positions& positions = positions_in(note.at.file);
    return Object{{"message", valid_utf8(note.message)},
                  {"location", Object{{"uri", uri_of(note.at.file)},
                                      {"range", positions.range_of(positions.span_of(note.at))}}}};
  }

  void add(const Finding& finding) {
    std::vector<Note> notes = finding.notes;
    SourcePosition at = finding.at;
    std::string message = finding.message;
    // A finding in another file is shown on the call that leads to it.
    if (at.file != path_) {
      const auto here = llvm::find_if(notes, [&](const Note& n) { return n.at.file == path_; });
      if (here == notes.end()) return;
      at = here->at;
      message = fmt::format("in {}: {}", place_of(finding.at), message);
      notes.erase(here);
      notes.insert(notes.begin(), {finding.at, finding.message});
    }
    Array places;
    for (const Note& note : notes) {
      if (settings_.shows_related_places) {
        places.push_back(related(note));
      } else if (note.at != finding.at) {
        message += fmt::format("\n{}: note: {}", place_of(note.at), note.message);
      }
    }
    if (!finding.help.empty()) message += "\nhelp: " + finding.help;
    Object json = diagnostic(severity_of(finding.level), finding.rule, message);
    if (!places.empty()) json["relatedInformation"] = std::move(places);
    marks_.push_back(
        {positions_in(path_).span_of(at), print(std::move(json)), actions_for(finding)});
  }

  std::vector<std::string> actions_for(const Finding& finding) {
    std::vector<std::string> actions;
    if (!finding.fix.edits.empty()) actions.push_back(print(quick_fix(finding.fix)));
    if (std::optional<Object> action = silence(finding))
      actions.push_back(print(std::move(*action)));
    return actions;
  }

  Object quick_fix(const Fix& fix) {
    Object by_uri;
    Array steps;
    bool creates = false;
    for (const auto& [path, change] : report::file_changes(fix.edits, report_)) {
      Array edits;
      for (const Edit& edit : change.edits) {
        edits.push_back(Object{{"range", positions_in(path).range_of({edit.begin, edit.end})},
                               {"newText", valid_utf8(edit.text)}});
      }
      creates = creates || change.is_new;
      if (change.is_new) steps.push_back(Object{{"kind", "create"}, {"uri", uri_of(path)}});
      steps.push_back(Object{{"textDocument", Object{{"uri", uri_of(path)}, {"version", nullptr}}},
                             {"edits", Array(edits)}});
      by_uri[uri_of(path)] = std::move(edits);
    }
    // An editor that cannot be told to make a file opens a new buffer when it is told to edit one.
    return Object{
        {"title", report::label_of(fix)},
        {"kind", "quickfix"},
        {"isPreferred", fix.is_safe},
        {"edit", creates && settings_.creates_files ? Object{{"documentChanges", std::move(steps)}}
                                                    : Object{{"changes", std::move(by_uri)}}}};
  }

  std::optional<Object> silence(const Finding& finding) {
    const Positions& positions = positions_in(finding.at.file);
    const llvm::StringRef text = report_.sources.text(finding.at.file);
    const Span line = positions.line_at(positions.span_of(finding.at).begin);
    // A new line would cut a macro in two, or part the code from the comment that it has.
    const llvm::StringRef above = report_.sources.line(finding.at.file, finding.at.line - 1);
    if (finding.rule == rules::kUnusedNolint.name || above.ends_with("\\") ||
        above.contains("NOLINTNEXTLINE")) {
      return std::nullopt;
    }
    const std::string comment =
        fmt::format("{}// NOLINTNEXTLINE({}){}",
                    text.slice(line.begin, line.end).take_while(llvm::isSpace).str(),
                    report::prefixed(finding.rule), text.contains("\r\n") ? "\r\n" : "\n");
    Object edit{{"range", positions.range_of({line.begin, line.begin})}, {"newText", comment}};
    return Object{
        {"title", valid_utf8(fmt::format("Silence {} at {}", finding.rule, place_of(finding.at)))},
        {"kind", "quickfix"},
        {"edit", Object{{"changes", Object{{uri_of(finding.at.file), Array{std::move(edit)}}}}}}};
  }

  /// While code is half typed, clangd's own errors say enough unless tensor code was lost.
  [[nodiscard]] bool is_only_mistyped() const {
    return llvm::any_of(report_.gaps.errors, [&](auto& error) { return error.at.file == path_; }) &&
           llvm::none_of(report_.gaps.lost_lines, [&](auto& lost) { return lost.file == path_; });
  }

  void add(const report::FileReport& file) {
    if (file.status == Status::kFailed) {
      const std::string name = file.path == path_ ? "" : report_.shown(file.path) + ": ";
      marks_.push_back(failure_mark(name + file.reason));
    } else if (file.status == Status::kPartial && file.path == path_ && !is_only_mistyped()) {
      marks_.push_back({.diagnostic = print(diagnostic(Severity::kInformation, kNotAnalyzed,
                                                       "only partly analyzed: " + file.reason))});
    }
  }

  const std::string& path_;
  const report::Report& report_;
  const Documents& documents_;
  const Settings& settings_;
  std::map<std::string, Positions> positions_;
  std::vector<Mark> marks_;
};

}  // namespace

std::vector<Mark> marks_for(const std::string& path, const report::Report& report,
                            const Documents& documents, const Settings& settings) {
  return Marker(path, report, documents, settings).run();
}

Mark failure_mark(std::string_view reason) {
  return {.diagnostic = print(diagnostic(Severity::kWarning, kNotAnalyzed,
                                         fmt::format("not analyzed: {}", reason)))};
}

}  // namespace trainlint::lsp
