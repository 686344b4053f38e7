#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/Regex.h>

#include "analyzer/report/ci_formats.h"
#include "analyzer/report/file_changes.h"
#include "analyzer/report/fingerprint.h"
#include "analyzer/report/rule_pages.h"
#include "analyzer/support/json.h"
#include "analyzer/support/text.h"
#include "analyzer/support/uri.h"
#include "analyzer/support/version.h"
#include "rules/catalogue.h"

namespace trainlint::report {
namespace {

using llvm::json::Array;
using llvm::json::Object;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr const char* kBase = "%SRCROOT%";

std::string level_of(Level level) {
  return std::string(level == Level::kAdvice ? "note" : name_of(level));
}

Object plain(std::string_view text) { return Object{{"text", text::valid_utf8(text)}}; }

/// In a message, braces would start a placeholder.
Object message(std::string_view text) {
  std::string doubled;
  for (const char c : text) doubled.append(c == '{' || c == '}' ? 2 : 1, c);
  return plain(doubled);
}

/// Leaves the text of each link to another file of the manual, which a viewer could not resolve.
std::string without_relative_links(llvm::StringRef page) {
  const llvm::Regex link(R"(\[([^][]+)\]\([-./_a-zA-Z0-9]+\.[a-z]+(#[-a-z0-9]+)?\))");
  std::string out;
  for (llvm::SmallVector<llvm::StringRef> match; link.match(page, &match);) {
    out.append(page.begin(), match[0].begin()).append(match[1]);
    page = page.drop_front(match[0].end() - page.begin());
  }
  return out.append(page);
}

Object describe(const std::string& name) {
  const rules::Rule* known = rules::find_rule(name);
  if (known == nullptr) return Object{{"id", name}};
  const rules::Rule& rule = *known;
  const std::string page =
      without_relative_links(rule_page(rule.name).empty() ? rule.summary : rule_page(rule.name));
  Object help = plain(page);
  help["markdown"] = page;
  return Object{{"id", name},
                {"shortDescription", plain(rule.summary)},
                {"fullDescription", plain(rule.summary)},
                {"help", std::move(help)},
                {"defaultConfiguration", Object{{"level", level_of(rule.level)}}}};
}

class Writer {
 public:
  explicit Writer(const Report& report) : report_(report) {}

  [[nodiscard]] Object run() const {
    Array rules;
    for (const std::string& name : report_.rules_run) rules.push_back(describe(name));
    const std::string& folder = report_.working_folder;
    const std::string base = uri_of_path(folder) + (folder.ends_with('/') ? "" : "/");
    return Object{{"tool", Object{{"driver", Object{{"name", "trainlint"},
                                                    {"semanticVersion", kVersion},
                                                    {"rules", std::move(rules)}}}}},
                  {"originalUriBaseIds", Object{{kBase, Object{{"uri", base}}}}},
                  {"columnKind", "unicodeCodePoints"},
                  {"invocations", Array{invocation()}},
                  {"results", results()}};
  }

 private:
  [[nodiscard]] Object artifact(const std::string& path) const {
    return Object{{"uri", percent_encoded(report_.shown(path))}, {"uriBaseId", kBase}};
  }

  [[nodiscard]] Object replacement(const Edit& edit) const {
    const SourcePosition begin = report_.sources.position_at(edit.file, edit.begin);
    const SourcePosition end = report_.sources.position_at(edit.file, edit.end);
    return Object{
        {"deletedRegion", Object{{"startLine", begin.line},
                                 {"startColumn", report_.sources.character_columns(begin).first},
                                 {"endLine", end.line},
                                 {"endColumn", report_.sources.character_columns(end).first}}},
        {"insertedContent", plain(edit.text)}};
  }

  /// A new file is an insertion into an empty one.
  [[nodiscard]] Object fix(const Fix& fix) const {
    Array changes;
    for (const auto& [path, change] : file_changes(fix.edits, report_)) {
      Array replacements;
      for (const Edit& edit : change.edits) replacements.push_back(replacement(edit));
      changes.push_back(
          Object{{"artifactLocation", artifact(path)}, {"replacements", std::move(replacements)}});
    }
    return Object{{"description", message(label_of(fix))},
                  {"artifactChanges", std::move(changes)},
                  {"properties", Object{{"safe", fix.is_safe}}}};
  }

  [[nodiscard]] Object location(const SourcePosition& at) const {
    Object physical{{"artifactLocation", artifact(at.file)}};
    if (at.line > 0) {
      const auto [first, end] = report_.sources.character_columns(at);
      physical["region"] =
          Object{{"startLine", at.line}, {"startColumn", first}, {"endColumn", end}};
    }
    return Object{{"physicalLocation", std::move(physical)}};
  }

  [[nodiscard]] Object location(const Note& note) const {
    Object place = location(note.at);
    place["message"] = message(note.message);
    return place;
  }

  /// From the loop through each call to the finding, which GitHub shows as a path.
  [[nodiscard]] Array code_flows(const Finding& finding) const {
    // The notes start with one for each of these sites, innermost first.
    const size_t length = llvm::count_if(finding.sites, [](const EvidenceSite& site) {
      return site.role == "call" || site.role == "loop";
    });
    Array steps;
    for (const Note& note : llvm::reverse(llvm::ArrayRef(finding.notes).take_front(length))) {
      steps.push_back(Object{{"location", location(note)}});
    }
    if (steps.empty()) return {};
    steps.push_back(Object{{"location", location(Note{finding.at, finding.message})}});
    return Array{Object{{"threadFlows", Array{Object{{"locations", std::move(steps)}}}}}};
  }

  [[nodiscard]] Object result(const Finding& finding, const std::string& fingerprint) const {
    Array related;
    for (const Note& note : finding.notes) {
      Object place = location(note);
      place["id"] = related.size() + 1;
      related.push_back(std::move(place));
    }
    const auto& rules = report_.rules_run;
    Object object{{"ruleId", finding.rule},
                  {"ruleIndex", std::ranges::find(rules, finding.rule) - rules.begin()},
                  {"level", level_of(finding.level)},
                  {"message", message(finding.message +
                                      (finding.help.empty() ? "" : "\nhelp: " + finding.help))},
                  {"locations", Array{location(finding.at)}},
                  {"relatedLocations", std::move(related)},
                  {"partialFingerprints", Object{{"trainlint/v1", fingerprint}}}};
    if (Array flows = code_flows(finding); !flows.empty()) object["codeFlows"] = std::move(flows);
    if (!finding.fix.edits.empty()) object["fixes"] = Array{fix(finding.fix)};
    return object;
  }

  [[nodiscard]] Array results() const {
    const std::vector<std::string> hashes =
        fingerprints(report_.findings, report_.sources, report_.working_folder);
    Array all;
    for (const auto& [finding, hash] : llvm::zip(report_.findings, hashes)) {
      all.push_back(result(finding, hash));
    }
    return all;
  }

  /// Says which files were not read in full, so that no viewer shows them as clean.
  [[nodiscard]] Object invocation() const {
    Array notifications;
    for (const FileReport& file : report_.files) {
      if (file.status != Status::kFailed && file.status != Status::kPartial) continue;
      notifications.push_back(
          Object{{"level", file.status == Status::kFailed ? "error" : "warning"},
                 {"message", message(fmt::format("{}: {}", name_of(file.status), file.reason))},
                 {"locations", Array{location(SourcePosition{file.path})}}});
    }
    return Object{{"executionSuccessful", report_.count(Status::kFailed) == 0},
                  {"toolExecutionNotifications", std::move(notifications)}};
  }

  const Report& report_;
};

}  // namespace

std::string format_sarif(const Report& report) {
  return print_json(
      Object{{"$schema", kSchema}, {"version", "2.1.0"}, {"runs", Array{Writer(report).run()}}});
}

}  // namespace trainlint::report
