#include "analyzer/pipeline/rule_selection.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/GlobPattern.h>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace trainlint::pipeline {

Rules rules_matching(std::string_view pattern) {
  llvm::StringRef name = pattern;
  name.consume_front("trainlint-");
  llvm::Expected<llvm::GlobPattern> glob = llvm::GlobPattern::create(name == "all" ? "*" : name);
  if (!glob) throw Error("'{}' is no valid pattern: {}", pattern, toString(glob.takeError()));
  Rules matching;
  std::vector<std::string_view> known{"all", "default"};
  for (const rules::Rule& rule : rules::catalogue()) {
    known.push_back(rule.name);
    if (name == "default" ? rule.level != Level::kAdvice : glob->match(rule.name)) {
      matching.push_back(&rule);
    }
  }
  if (matching.empty()) {
    const std::string hint = text::did_you_mean(name, known);
    throw Error("unknown rule '{}'{}", pattern, hint.empty() ? "; see 'trainlint rules'" : hint);
  }
  return matching;
}

Rules choose_rules(const std::vector<std::string>& select, const std::vector<std::string>& ignore) {
  const auto named_by = [](const std::vector<std::string>& patterns) {
    Rules named;
    for (const std::string& pattern : patterns) llvm::append_range(named, rules_matching(pattern));
    return named;
  };
  const Rules selected = select.empty() ? rules_matching("default") : named_by(select);
  const Rules ignored = named_by(ignore);
  Rules chosen = rules_matching("all");
  std::erase_if(chosen, [&](const rules::Rule* rule) {
    return !llvm::is_contained(selected, rule) || llvm::is_contained(ignored, rule);
  });
  return chosen;
}

}  // namespace trainlint::pipeline
