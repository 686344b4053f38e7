#include "analyzer/fix/choice.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace trainlint::fix {
namespace {

bool only_adds_statements(const Edit& edit) {
  const llvm::StringRef text = llvm::StringRef(edit.text).trim();
  return edit.begin == edit.end && text.ends_with(";") && text.count('{') == text.count('}') &&
         text.count('(') == text.count(')');
}

/// Edits that merely touch clash too, since their order would matter. It does not among statements
/// that fixes of one kind add, such as the declarations of several sums before one loop.
bool clash(const Fix& first, const Fix& second) {
  for (const Edit& one : first.edits) {
    for (const Edit& other : second.edits) {
      const bool touch = one.begin <= other.end && other.begin <= one.end && one.file == other.file;
      if (!touch || one == other) continue;
      if (first.title != second.title || !only_adds_statements(one) ||
          !only_adds_statements(other)) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

Choice safe_fixes() {
  return [](const Candidate& candidate) { return candidate.finding.fix.is_safe; };
}

Choice all_fixes() {
  return [](const Candidate&) { return true; };
}

Choice fixes_with_ids(std::set<std::string> ids) {
  return [ids = std::move(ids)](const Candidate& candidate) {
    return candidate.is_follow_on || ids.contains(candidate.id);
  };
}

void Batch::offer(const Candidate& candidate) {
  const auto clashes = [&](const Candidate* member) {
    return clash(member->finding.fix, candidate.finding.fix);
  };
  if (llvm::none_of(members_, clashes)) members_.push_back(&candidate);
}

std::vector<Edit> Batch::edits() const {
  std::vector<Edit> edits;
  std::set<Edit> seen;
  for (const Candidate* member : members_) {
    for (const Edit& edit : member->finding.fix.edits) {
      if (seen.insert(edit).second) edits.push_back(edit);
    }
  }
  return edits;
}

}  // namespace trainlint::fix
