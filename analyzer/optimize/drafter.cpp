#include "analyzer/optimize/drafter.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "analyzer/fix/projects.h"
#include "analyzer/optimize/progress.h"
#include "analyzer/pipeline/rule_policy.h"
#include "analyzer/project/configuration.h"
#include "analyzer/support/error.h"
#include "analyzer/support/parallel.h"

namespace trainlint::optimize {
namespace {

/// Of the fixes that change state, these change only which random numbers are drawn.
constexpr std::array<std::string_view, 4> kRulesOfRandomStreams = {
    "cpu-tensor-then-move", "hand-written-attention", "loader-no-workers", "missing-cuda-graph"};

bool is_about_speed(const rules::Rule& rule) {
  using enum rules::Category;
  return llvm::is_contained({kWaits, kKernels, kWaste, kSpeed}, rule.category);
}

/// With advice, but without the rules that the project has turned off.
pipeline::Request for_speed(pipeline::Request request) {
  request.use_baseline = false;
  project::Configuration configuration;
  if (request.select.empty()) {
    fix::Projects projects(request);
    for (const fix::Project& project : projects.all()) {
      configuration = project::read_configuration(project.root.configuration);
    }
    configuration.select = {{.text = "all"}};
  }
  const pipeline::RulePolicy policy(configuration, request.select, request.ignore);
  request.select.clear();
  for (const rules::Rule* rule : policy.rules()) {
    if (is_about_speed(*rule)) request.select.emplace_back(rule->name);
  }
  if (request.select.empty()) throw Error("none of the selected rules is about speed");
  return request;
}

}  // namespace

Drafter::Drafter(const pipeline::Request& request, Precision precision, fix::Lint lint)
    : named_(request.select),
      request_(for_speed(request)),
      precision_(precision),
      lint_(std::move(lint)),
      fixer_(request_, lint_),
      files_(fixer_.files()) {
  for (const report::FileReport& file : report().files) {
    if (file.status != report::Status::kSkipped) files_.remember(file.path);
  }
  for (const fix::Candidate& fix : fixer_.candidates()) {
    auto change = std::ranges::find(changes_, fix.finding.rule, &Change::rule);
    if (change == changes_.end()) change = changes_.insert(change, {fix.finding.rule});
    change->fixes.push_back(fix);
    change->lowers_precision |= fix.finding.fix.changes == Changes::kPrecision;
  }
  leave_out([&](ChangeSet, const fix::Candidate& fix) {
    for (const Edit& edit : fix.finding.fix.edits) {
      const report::ProjectPlace* project = report().project_of(edit.file);
      const std::string obstacle =
          project == nullptr ? "it lies outside the project" : files_.obstacle(edit.file);
      if (!obstacle.empty()) return report().shown(edit.file) + " cannot be edited: " + obstacle;
    }
    return why_not_allowed(fix);
  });
}

std::string Drafter::why_not_allowed(const fix::Candidate& fix) const {
  const std::string& rule = fix.finding.rule;
  const Changes changes = fix.finding.fix.changes;
  const Precision needed = rule == "tf32-disabled" ? Precision::kTf32 : Precision::kBf16;
  if (changes == Changes::kPrecision && needed > precision_) return "--precision rules it out";
  if (changes == Changes::kState && !llvm::is_contained(kRulesOfRandomStreams, rule) &&
      !llvm::is_contained(named_, rule)) {
    return fmt::format("it may change what checkpoints hold; --select=all,{} allows it", rule);
  }
  return {};
}

ChangeSet Drafter::all() const {
  ChangeSet set = 0;
  for (const auto& [index, change] : llvm::enumerate(changes_)) {
    if (!change.fixes.empty()) set |= only(index);
  }
  return set;
}

ChangeSet Drafter::of_rule(std::string_view rule) const {
  const auto change = std::ranges::find(changes_, rule, &Change::rule);
  return change != changes_.end() ? only(change - changes_.begin()) : 0;
}

Changes Drafter::changes_of(ChangeSet set) const {
  Changes most = Changes::kNothing;
  for (const ChangeSet member : members_of(set)) most = std::max(most, change(member).changes);
  return most;
}

std::string Drafter::names_of(ChangeSet set) const {
  std::vector<std::string> names;
  for (const ChangeSet member : members_of(set)) names.push_back(change(member).rule);
  return set == 0 ? "the original" : llvm::join(names, " + ");
}

Entry Drafter::entry_for(const std::vector<fix::Candidate>& fixes) const {
  Entry entry{.rule = fixes.front().finding.rule};
  std::vector<std::string> titles;
  for (const auto& [id, finding, is_follow_on] : fixes) {
    if (!llvm::is_contained(titles, finding.fix.title)) titles.push_back(finding.fix.title);
    entry.changes = std::max(entry.changes, finding.fix.changes);
    entry.places.push_back({report().shown(finding.at.file), finding.at.line});
    entry.ids.push_back(id);
  }
  entry.title = llvm::join(titles, ". ");
  return entry;
}

void Drafter::leave_out(
    const std::function<std::string(ChangeSet, const fix::Candidate&)>& reason) {
  for (const auto& [index, change] : llvm::enumerate(changes_)) {
    std::map<std::string, std::vector<fix::Candidate>> by_reason;
    for (fix::Candidate& fix : change.fixes) {
      const std::string why = reason(only(index), fix);
      by_reason[why].push_back(std::move(fix));
    }
    change.fixes = std::move(by_reason[""]);
    by_reason.erase("");
    for (const auto& [why, fixes] : by_reason)
      left_out_.emplace_back(entry_for(fixes)).reason = why;
    const ChangeSet stale = by_reason.empty() ? 0 : only(index);
    std::erase_if(patches_, [&](const auto& entry) { return (entry.first & stale) != 0; });
  }
}

void Drafter::try_each() {
  prepare(members_of(all()));
  for (const ChangeSet member : members_of(all())) {
    Change& change = changes_[index_of(member)];
    for (const fix::MadeFix& made : patch(member).made) {
      change.changes = std::max(change.changes, made.finding.fix.changes);
    }
  }
  leave_out([&](ChangeSet member, const fix::Candidate& fix) -> std::string {
    const std::vector<fix::RefusedFix>& refused = patches_.at(member).refused;
    const auto refusal = std::ranges::find(refused, fix.id, &fix::RefusedFix::id);
    return refusal != refused.end() ? refusal->reason : "";
  });
}

fix::Choice Drafter::choice_of(ChangeSet set) const {
  std::set<std::string> ids;
  bool lowers_precision = false;
  for (const ChangeSet member : members_of(set)) {
    for (const fix::Candidate& fix : change(member).fixes) ids.insert(fix.id);
    lowers_precision |= change(member).lowers_precision;
  }
  return [this, set, ids, lowers_precision](const fix::Candidate& fix) {
    if (!fix.is_follow_on) return ids.contains(fix.id);
    // Another fix may merely have moved the finding, and its rule's change has to earn its place.
    const ChangeSet own = of_rule(fix.finding.rule);
    return (own == 0 || (own & set) != 0) && why_not_allowed(fix).empty() &&
           (lowers_precision || fix.finding.fix.changes != Changes::kPrecision);
  };
}

void Drafter::prepare(const std::vector<ChangeSet>& sets) {
  std::vector<ChangeSet> wanted = sets;
  std::erase_if(wanted, [&](ChangeSet set) { return patches_.contains(set); });
  std::vector<fix::Fixer> fixers(wanted.size(), fixer_);
  std::vector<fix::Patch> made(wanted.size());
  // Each may parse several files at once.
  const unsigned threads = (request_.parsing.threads + 1) / 2;
  parallel_for(wanted.size(), threads, [&](size_t index) {
    Progress::stop_if_asked();
    made[index] = fixers[index].make(choice_of(wanted[index]));
  });
  Progress::stop_if_asked();
  for (auto [set, patch] : llvm::zip(wanted, made)) {
    for (const auto& [path, text] : patch.texts) files_.remember(path);
    patches_[set] = std::move(patch);
  }
}

const fix::Patch& Drafter::patch(ChangeSet set) {
  prepare({set});
  return patches_.at(set);
}

report::Report Drafter::lint(const UnsavedFiles& texts,
                             std::function<void(driver::ParsedUnit&)> on_unit) const {
  pipeline::Request request = request_;
  request.unsaved = texts;
  request.on_unit = std::move(on_unit);
  return lint_(request);
}

}  // namespace trainlint::optimize
