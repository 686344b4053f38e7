#include "analyzer/pipeline/explanation.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

namespace trainlint::pipeline {

rules::WhyLines complete_explanation(rules::WhyLines lines, const analysis::SourceLine& line,
                                     const std::vector<Finding>& found, const RulePolicy& policy,
                                     const report::Report& report) {
  const auto file = std::ranges::find(report.files, line.file, &report::FileReport::path);
  if (file == report.files.end()) return lines;  // It is another project's.
  if (file->status == report::Status::kSkipped || file->status == report::Status::kFailed) {
    return {{0, "The file was not analyzed: " + file->reason}};
  }
  if (lines.empty()) {
    lines = {{0, "No program reaches code on this line"},
             {1,
              "it holds no expression, its function is never called or is host code that is not "
              "followed, or its condition is always false"}};
  }
  if (file->status == report::Status::kPartial) {
    lines.push_back({0, "The file was analyzed in part: " + file->reason});
  }
  for (const Note& program : report.gaps.unfinished) {
    lines.push_back({0, "Not known: " + program.message, program.at});
  }
  for (const Finding& finding : found) {
    const auto is_same = [&](const Finding& other) {
      return other.at == finding.at && other.rule == finding.rule;
    };
    if (finding.at.file != line.file || finding.at.line != line.line) continue;
    if (!llvm::is_contained(policy.rules(), rules::find_rule(finding.rule))) {
      lines.push_back({0, fmt::format("A run leaves out {}: it is not selected", finding.rule)});
    } else if (llvm::none_of(report.findings, is_same)) {
      lines.push_back(
          {0, fmt::format("A run leaves out {}: a comment, the configuration or the baseline "
                          "silences it",
                          finding.rule)});
    }
  }
  return lines;
}

}  // namespace trainlint::pipeline
