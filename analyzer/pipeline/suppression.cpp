#include "analyzer/pipeline/suppression.h"

#include <llvm/ADT/STLExtras.h>

#include <map>

#include "analyzer/report/nolint.h"

namespace trainlint::pipeline {

void apply_suppressions(const RulePolicy& policy, bool report_unused, report::Report& report) {
  using report::Status;
  std::map<std::string, report::Nolints> comments;
  const auto comments_in = [&](const std::string& path) -> report::Nolints& {
    return comments.try_emplace(path, path, report.sources.text(path)).first->second;
  };
  const auto is_silenced = [&](const Finding& finding) {
    return comments_in(finding.at.file).silence(finding.rule, finding.at.line) ||
           policy.ignores(finding);
  };
  std::erase_if(report.findings, [&](const Finding& finding) {
    if (!llvm::is_contained(policy.counted_rules(), rules::find_rule(finding.rule))) return false;
    if (!is_silenced(finding)) ++report.chances;
    return true;
  });
  report.suppressed += std::erase_if(report.findings, is_silenced);
  for (Finding& finding : report.findings) finding.level = policy.level_of(finding);

  // Where code was not read, a comment may be silencing a finding that this run did not make.
  const bool can_judge = report.count(Status::kFailed) == 0;
  for (const report::FileReport& file : report.files) {
    if (!file.is_selected || file.status == Status::kSkipped) continue;
    for (const Note& mistake : comments_in(file.path).mistakes()) {
      report.notices.push_back(report.shown(mistake.at) + ": " + mistake.message);
    }
    if (report_unused && can_judge && file.status == Status::kComplete) {
      llvm::append_range(report.findings, comments_in(file.path).unused(report.rules_run));
    }
  }
  if (report_unused) report.rules_run.emplace_back(rules::kUnusedNolint.name);
}

}  // namespace trainlint::pipeline
