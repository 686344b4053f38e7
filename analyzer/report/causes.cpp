#include "analyzer/report/causes.h"

#include <map>
#include <string_view>
#include <tuple>

namespace trainlint::report {

void link_causes(std::vector<Finding>& findings) {
  std::map<std::tuple<std::string_view, Level, SourcePosition>, SourcePosition> firsts;
  for (Finding& finding : findings) {
    if (finding.cause.line == 0) continue;
    const auto [first, is_new] =
        firsts.try_emplace({finding.rule, finding.level, finding.cause}, finding.at);
    if (!is_new) finding.same_cause_as = first->second;
  }
}

std::vector<Finding> one_per_cause(const std::vector<Finding>& findings) {
  std::vector<Finding> shown;
  std::map<std::pair<std::string_view, SourcePosition>, size_t> indices;
  for (const Finding& finding : findings) {
    const auto first = indices.find({finding.rule, finding.same_cause_as});
    if (first != indices.end()) {
      shown[first->second].notes.push_back({finding.at, "also here, for the same cause"});
      continue;
    }
    indices[{finding.rule, finding.at}] = shown.size();
    shown.push_back(finding);
  }
  return shown;
}

}  // namespace trainlint::report
