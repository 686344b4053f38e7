#include "rules/fixes/shared_fixes.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

namespace trainlint::rules::fixes {
namespace {

std::vector<Edit> insertions_of(const Fix& fix) {
  std::vector<Edit> insertions = fix.edits;
  std::erase_if(insertions, [](const Edit& edit) { return edit.begin != edit.end; });
  return insertions;
}

void reconcile(Fix& fix, const Fix& other) {
  fix.is_safe = fix.is_safe && other.is_safe;
  fix.changes = std::max(fix.changes, other.changes);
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

SharedFixes::SharedFixes(std::span<const ProgramResult> programs) : programs_(programs) {
  for (const ProgramResult& program : programs) {
    std::set<const Proposal*> counted;
    for (const Finding& finding : program.findings) {
      if (finding.fix.title.empty()) continue;
      const auto [entry, is_first] =
          proposals_.try_emplace({finding.at, finding.rule}, Proposal{finding.fix});
      Proposal& proposal = entry->second;
      if (!is_first) reconcile(proposal.fix, finding.fix);
      if (counted.insert(&proposal).second) ++proposal.programs;
      if (finding.at.file == program.entry.at.file) proposal.is_in_own_source = true;
    }
  }
}

Fix SharedFixes::fix_for(const Finding& finding) const {
  const auto proposal = proposals_.find({finding.at, finding.rule});
  if (proposal == proposals_.end()) return {};
  Fix fix = proposal->second.fix;
  if (fix.is_safe || !fix.withheld.empty()) return fix;
  const auto runs_it = [&](const ProgramResult& program) {
    const auto places = program.places_run.find(finding.at.file);
    return places != program.places_run.end() &&
           llvm::binary_search(places->second, packed_place(finding.at.line, finding.at.column));
  };
  const auto may_run_it = [&](const ProgramResult& program) {
    return !program.unfinished.empty() &&
           (!proposal->second.is_in_own_source || program.entry.at.file == finding.at.file);
  };
  if (llvm::count_if(programs_, runs_it) > proposal->second.programs) {
    fix.withhold("another program runs this code without the fault");
  } else if (llvm::any_of(programs_, may_run_it)) {
    fix.withhold("a program whose analysis did not finish may run this code");
  }
  return fix;
}

}  // namespace trainlint::rules::fixes
