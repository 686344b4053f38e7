#include "analyzer/fix/checker.h"

#include <llvm/ADT/STLExtras.h>

#include "rules/catalogue.h"

namespace trainlint::fix {
namespace {

bool is_error_rule(std::string_view name) {
  const rules::Rule* rule = rules::find_rule(name);
  return rule != nullptr && rule->level == Level::kError;
}

}  // namespace

Checker::Checker(pipeline::Request request, Lint lint, std::vector<std::string> selected)
    : request_(std::move(request)),
      lint_(std::move(lint)),
      selected_(std::move(selected)),
      original_(this->lint({})),
      ids_(original_.report) {
  identify_fixes(original_);
  for (const Candidate& candidate : original_.candidates) original_candidates_.insert(candidate.id);
}

CheckedDraft Checker::check(Draft draft) const {
  CheckedDraft checked = lint(std::move(draft));
  identify_fixes(checked);
  for (Candidate& candidate : checked.candidates) {
    candidate.is_follow_on = !original_candidates_.contains(candidate.id);
  }
  return checked;
}

CheckedDraft Checker::lint(Draft draft) const {
  CheckedDraft checked{.draft = std::move(draft)};
  pipeline::Request request = request_;
  request.unsaved = checked.draft.texts();
  request.ignore.clear();
  request.select.clear();
  for (const rules::Rule& rule : rules::catalogue()) {
    if (rule.level == Level::kError || llvm::is_contained(selected_, rule.name)) {
      request.select.emplace_back(rule.name);
    }
  }
  request.on_unit = [&](const driver::ParsedUnit& unit) {
    if (!unit.failure.empty()) ++checked.errors[unit.failure];
    for (const driver::Problem& error : unit.problems.errors) ++checked.errors[error.text];
    checked.errors["one that the compiler reports"] += unit.problems.error_count;
  };
  checked.report = lint_(request);
  for (const Finding& finding : checked.report.findings) {
    if (is_error_rule(finding.rule)) {
      ++checked.errors[finding.rule];
    } else if (finding.level != Level::kAdvice) {
      ++checked.warnings[finding.rule];
    }
  }
  return checked;
}

void Checker::identify_fixes(CheckedDraft& checked) const {
  for (const Finding& finding : checked.report.findings) {
    const std::string& file = finding.at.file;
    const size_t offset =
        checked.draft.original_offset(file, checked.report.sources.offset_of(finding.at));
    const std::string id =
        ids_.of(finding.rule, original_.report.sources.position_at(file, offset));
    checked.finding_ids.insert(id);
    if (!finding.fix.edits.empty() && llvm::is_contained(selected_, finding.rule)) {
      checked.candidates.push_back({id, finding});
    }
  }
}

std::string first_increase(const Counts& before, const Counts& after) {
  for (const auto& [key, count] : after) {
    const auto earlier = before.find(key);
    if (count > (earlier != before.end() ? earlier->second : 0)) return key;
  }
  return {};
}

}  // namespace trainlint::fix
