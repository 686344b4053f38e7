#include "analyzer/cli/fix_notices.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <llvm/ADT/STLExtras.h>

#include <map>
#include <set>

#include "analyzer/fix/cautions.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"
#include "rules/fixes/remedies_header.h"

namespace trainlint::cli {
namespace {

using report::Report;

template <typename... Arguments>
void note(Report& report, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  report.notices.push_back(fmt::format(format, std::forward<Arguments>(arguments)...));
}

void note_available(Report& report, bool is_safe) {
  const size_t count = std::ranges::count_if(report.findings, [&](const Finding& finding) {
    return !finding.fix.edits.empty() && finding.fix.is_safe == is_safe;
  });
  if (count == 0) return;
  note(report, "'--fix{}' can fix {}; '--diff' shows how", is_safe ? "" : " --unsafe-fixes",
       text::count(count, "finding"));
}

/// "train.cpp:12, 14 and model.h:4".
std::string lines_of(const std::vector<SourcePosition>& places, const Report& report) {
  std::map<std::string, std::set<uint32_t>> by_file;
  for (const SourcePosition& at : places) by_file[report.shown(at.file)].insert(at.line);
  std::vector<std::string> files;
  files.reserve(by_file.size());
  for (const auto& [file, lines] : by_file) {
    files.push_back(fmt::format("{}:{}", file, fmt::join(lines, ", ")));
  }
  return fmt::format("{}", fmt::join(files, " and "));
}

void note_not_fixed(fix::Outcome& outcome, const Options& options) {
  Report& report = outcome.report;
  for (const Finding& finding : report.findings) {
    if (finding.fix.withheld.empty() || (!finding.fix.is_safe && !options.unsafe_fixes)) continue;
    note(report, "{}: {} was not fixed: {}", report.shown(finding.at), finding.rule,
         finding.fix.withheld);
  }
  for (const fix::RefusedFix& refused : outcome.patch.refused) {
    const Finding& finding = refused.finding;
    note(report, "{}: {} in {} was not fixed: {}", report.shown(finding.at), finding.rule,
         finding.function, refused.reason);
  }
  for (const auto& [path, reason] : outcome.skipped) {
    note(report, "{} was not fixed: {}", report.shown(path), reason);
  }
}

void note_edits(fix::Outcome& outcome) {
  Report& report = outcome.report;
  // Several findings may share one edit.
  std::set<std::string> listed;
  for (const fix::MadeFix& made : outcome.patch.made) {
    const std::string edit =
        fmt::format("{}: {} [{}]{}", lines_of(made.places, report), made.finding.fix.title,
                    made.finding.rule, made.is_follow_on ? " (follow-on)" : "");
    if (listed.insert(edit).second) report.notices.push_back(edit);
  }
  for (const std::string& path : outcome.new_files) {
    note(report, "{}: new file, which the fixes include", report.shown(path));
  }
  for (const auto& [path, text] : outcome.patch.texts) {
    if (paths::name(path) == rules::fixes::kRemediesHeader &&
        !llvm::is_contained(outcome.new_files, path)) {
      note(report, "{}: brought up to date", report.shown(path));
    }
  }
  for (const fix::Caution& caution : fix::cautions()) {
    const auto is_meant = [&](const fix::MadeFix& made) {
      return made.finding.rule == caution.rule;
    };
    if (llvm::any_of(outcome.patch.made, is_meant)) {
      note(report, "after the fix for {}: {}", caution.rule, caution.text);
    }
  }
}

}  // namespace

void note_fixes_made(fix::Outcome& outcome, const Options& options) {
  Report& report = outcome.report;
  note_not_fixed(outcome, options);
  note_edits(outcome);
  if (!outcome.diff.text.empty() && outcome.diff.folder != report.working_folder) {
    note(report, "apply the patch in {}", outcome.diff.folder);
  }
  const fix::Patch& patch = outcome.patch;
  const size_t follow_ons = std::ranges::count(patch.made, true, &fix::MadeFix::is_follow_on);
  note(report, "{} {} in {}{}", options.diff ? "would fix" : "fixed",
       text::count(patch.made.size(), "finding"), text::count(patch.texts.size(), "file"),
       follow_ons == 0 ? "" : fmt::format("; {} showed only after other fixes", follow_ons));
  if (!options.unsafe_fixes) note_available(report, /*is_safe=*/false);
}

void note_fixes_available(Report& report) {
  note_available(report, /*is_safe=*/true);
  note_available(report, /*is_safe=*/false);
}

}  // namespace trainlint::cli
