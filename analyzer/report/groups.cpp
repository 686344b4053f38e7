#include "analyzer/report/groups.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "analyzer/report/importance.h"
#include "rules/catalogue.h"

namespace trainlint::report {

std::vector<Group> group_findings(const std::vector<Finding>& findings) {
  std::map<std::tuple<Level, std::string_view, std::string_view>, size_t> index_of;
  std::vector<Group> groups;
  for (const Finding& finding : findings) {
    const auto [entry, is_new] =
        index_of.try_emplace({finding.level, finding.rule, finding.help}, groups.size());
    if (is_new) groups.emplace_back();
    groups[entry->second].push_back(&finding);
  }
  std::ranges::stable_sort(groups, {}, [](const Group& group) {
    const Finding& first = *group.front();
    const rules::Rule* rule = rules::find_rule(first.rule);
    return std::tuple(rank_of(first), rule == &rules::kUnusedNolint, rule, -std::ssize(group));
  });
  return groups;
}

}  // namespace trainlint::report
