#include "analyzer/cli/fix_notices.h"

#include <fmt/format.h>

#include "analyzer/support/text.h"

namespace trainlint::cli {
namespace {

size_t count_fixes(const report::Report& report, bool is_safe) {
  return std::ranges::count_if(report.findings, [&](const Finding& finding) {
    return !finding.fix.edits.empty() && finding.fix.is_safe == is_safe;
  });
}

void note_available(report::Report& report, bool is_safe) {
  const size_t count = count_fixes(report, is_safe);
  if (count == 0) return;
  report.notices.push_back(fmt::format("'--fix{}' can fix {}; '--diff' shows how",
                                       is_safe ? "" : " --unsafe-fixes",
                                       text::count(count, "finding")));
}

}  // namespace

void note_fixes_made(fix::Outcome& outcome, const Options& options) {
  report::Report& report = outcome.report;
  for (const Finding& finding : report.findings) {
    if (finding.fix.withheld.empty() || (!finding.fix.is_safe && !options.unsafe_fixes)) continue;
    report.notices.push_back(fmt::format("{}: {} was not fixed: {}", report.shown(finding.at),
                                         finding.rule, finding.fix.withheld));
  }
  report.notices.insert(report.notices.end(), outcome.notices.begin(), outcome.notices.end());
  report.notices.push_back(fmt::format("{} {} in {}", options.diff ? "would fix" : "fixed",
                                       text::count(outcome.fixes, "finding"),
                                       text::count(outcome.files, "file")));
  if (!options.unsafe_fixes) note_available(report, /*is_safe=*/false);
}

void note_fixes_available(report::Report& report) {
  note_available(report, /*is_safe=*/true);
  note_available(report, /*is_safe=*/false);
}

}  // namespace trainlint::cli
