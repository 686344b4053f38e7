#include "analyzer/optimize/outlook.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/report/fix_ids.h"
#include "analyzer/report/json_format.h"
#include "analyzer/support/json.h"
#include "runtime_probe/report/wording.h"
#include "runtime_probe/text.h"

namespace trainlint::optimize {

Outlook outlook_of(const probe::Assessment& assessment, const std::vector<std::string>& ids) {
  const probe::Analysis* analysis = probe::slowest(assessment.analyses);
  if (analysis == nullptr) return {};
  const probe::Summary& summary = analysis->summary;
  Outlook outlook{.bound = fmt::format("{}; in a trace the GPU is busy {} of the time",
                                       probe::describe(summary.bound),
                                       probe::format_percent(summary.share(summary.gpu_busy_ms))),
                  .has_lines = analysis->run.process().has_debug_info};
  for (const auto& [finding, judgement, id] :
       llvm::zip(assessment.lint->findings, assessment.judgements, ids)) {
    if (judgement.verdict == probe::Verdict::kRefuted) {
      outlook.pointless[id] = "the trace refutes it: " + judgement.evidence;
    } else if (judgement.verdict == probe::Verdict::kInconclusive &&
               judgement.standing == probe::Standing::kNotRun) {
      outlook.pointless[id] = "it lies in another program";
    }
    outlook.savings_ms[finding.rule] += judgement.worth().value_or(probe::Range{}).middle();
  }
  for (const probe::NextStep& step : assessment.next_steps) {
    outlook.next_steps.push_back(
        {.rule = step.rule,
         .place = {step.places.front().file, step.places.front().line},
         .text = fmt::format("{}; by the trace's estimate it {}", step.action,
                             probe::saving(step.saving, assessment))});
  }
  return outlook;
}

Outlook outlook_of(const probe::Trace& trace, const report::Report& report) {
  const probe::Lint lint = probe::parse_lint(print_json(report::to_json(report)), "findings");
  const report::FixIds names(report);
  std::vector<std::string> ids;
  ids.reserve(report.findings.size());
  for (const Finding& finding : report.findings) ids.push_back(names.of(finding.rule, finding.at));
  return outlook_of(probe::assess(trace, lint), ids);
}

}  // namespace trainlint::optimize
