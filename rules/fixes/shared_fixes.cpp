#include "rules/fixes/shared_fixes.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <set>

#include "rules/fixes/syntax.h"

namespace trainlint::rules::fixes {
namespace {

std::vector<Edit> insertions_of(const Fix& fix) {
  std::vector<Edit> insertions = fix.edits;
  std::erase_if(insertions, [](const Edit& edit) { return edit.begin != edit.end; });
  return insertions;
}

void reconcile(Fix& fix, const Fix& other) {
  fix.is_safe = fix.is_safe && other.is_safe;
  if (!fix.withheld.empty() || !other.withheld.empty()) {
    fix.withhold(std::max(fix.withheld, other.withheld));
    return;
  }
  // Replacements add up, as each program's own `view`s do; insertions would double.
  if (!fix.is_safe && insertions_of(fix) != insertions_of(other)) {
    fix.withhold("a program that shares the code needs other edits");
    return;
  }
  for (const Edit& edit : other.edits) {
    if (!llvm::is_contained(fix.edits, edit)) fix.edits.push_back(edit);
  }
  llvm::stable_sort(fix.edits, comes_before);
}

}  // namespace

void SharedFixes::add_program(const analysis::Run& run, const std::vector<Finding>& findings) {
  llvm::DenseSet<const ir::Node*> nodes;
  llvm::DenseSet<Place> places;
  const auto add = [&](const Site& site) {
    if (site.node == nullptr || !nodes.insert(site.node).second) return;
    places.insert({file_of(site), site.node->at.line, site.node->at.column});
  };
  for (const analysis::Operation& operation : run.operations) add(operation.site);
  for (const analysis::Scope& scope : run.scopes) add(scope.site);
  for (const analysis::BuiltLayer& layer : run.layers) add(layer.birth.site);
  for (const Place& place : places) ++programs_that_run_[place];

  std::set<const Proposal*> counted;
  for (const Finding& finding : findings) {
    if (finding.fix.title.empty()) continue;
    const auto [entry, is_first] =
        proposals_.try_emplace({finding.at, finding.rule}, Proposal{finding.fix});
    if (!is_first) reconcile(entry->second.fix, finding.fix);
    if (counted.insert(&entry->second).second) ++entry->second.programs;
  }
}

Fix SharedFixes::fix_for(const Finding& finding) const {
  const auto proposal = proposals_.find({finding.at, finding.rule});
  if (proposal == proposals_.end()) return {};
  Fix fix = proposal->second.fix;
  const SourcePosition& at = finding.at;
  if (!fix.is_safe && fix.withheld.empty() &&
      programs_that_run_.lookup({at.file, at.line, at.column}) > proposal->second.programs) {
    fix.withhold("another program runs this code without the fault");
  }
  return fix;
}

}  // namespace trainlint::rules::fixes
