#include "analyzer/pipeline/rule_policy.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/GlobPattern.h>

#include "analyzer/report/nolint.h"
#include "analyzer/report/report.h"
#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace trainlint::pipeline {
namespace {

Rules named_by(const std::vector<project::RulePattern>& patterns) {
  Rules named;
  for (const project::RulePattern& pattern : patterns) {
    try {
      llvm::append_range(named, rules_matching(pattern.text));
    } catch (const Error& error) {
      throw Error("{}: {}", pattern.place, error.what());
    }
  }
  return named;
}

}  // namespace

Rules rules_matching(std::string_view pattern) {
  llvm::StringRef name = pattern;
  name.consume_front(report::kRulePrefix);
  if (std::string_view(name) == rules::kUnusedNolint.name) {
    throw Error(
        "'{}' is not a rule: --report-unused-nolint gives that name to a NOLINT comment that "
        "silences nothing",
        pattern);
  }
  llvm::Expected<llvm::GlobPattern> glob = llvm::GlobPattern::create(name == "all" ? "*" : name);
  if (!glob) throw Error("'{}' is no valid pattern: {}", pattern, toString(glob.takeError()));
  Rules matching;
  std::vector<std::string_view> known{"all", "default"};
  for (const rules::Rule& rule : rules::catalogue()) {
    known.push_back(rule.name);
    const bool is_named =
        glob->match(rule.name) || std::string_view(name) == name_of(rule.category);
    if (name == "default" ? rule.level != Level::kAdvice : is_named) {
      matching.push_back(&rule);
    }
  }
  if (matching.empty()) {
    const std::string hint = text::did_you_mean(name, known);
    throw Error("unknown rule '{}'{}", pattern, hint.empty() ? "; see 'trainlint rules'" : hint);
  }
  return matching;
}

RulePolicy::RulePolicy(const project::Configuration& configuration,
                       const std::vector<std::string>& select,
                       const std::vector<std::string>& ignore) {
  Rules selected = named_by(configuration.select);
  if (selected.empty()) selected = rules_matching("default");
  Rules ignored = named_by(configuration.ignore);
  Rules off;
  for (const auto& [pattern, level] : configuration.levels) {
    const Rules named = named_by({pattern});
    const auto is_off = [&](const rules::Rule* rule) { return llvm::is_contained(off, rule); };
    if (level != "off" && select.empty() && llvm::all_of(named, is_off)) {
      hints_.push_back(fmt::format(
          "{}: '{}' stays off, since no level overrides 'off'; choose rules with 'select'",
          pattern.place, pattern.text));
    }
    for (const rules::Rule* rule : named) {
      if (level == "off") {
        off.push_back(rule);
        continue;
      }
      const Level chosen = report::level_named(level);
      levels_.insert_or_assign(rule->name, LevelChange{rule->level, chosen});
      // Raising advice to a warning asks for it.
      if (configuration.select.empty() && chosen != Level::kAdvice) selected.push_back(rule);
    }
  }
  llvm::append_range(ignored, off);
  if (!select.empty()) {
    selected.clear();
    ignored.clear();
  }
  for (const std::string& pattern : select) llvm::append_range(selected, rules_matching(pattern));
  for (const std::string& pattern : ignore) llvm::append_range(ignored, rules_matching(pattern));
  rules_ = rules_matching("all");
  std::erase_if(rules_, [&](const rules::Rule* rule) {
    return !llvm::is_contained(selected, rule) || llvm::is_contained(ignored, rule);
  });
  if (select.empty() && configuration.select.empty()) {
    counted_rules_ = rules_matching(name_of(rules::Category::kSpeed));
    std::erase_if(counted_rules_, [&](const rules::Rule* rule) {
      return llvm::is_contained(rules_, rule) || llvm::is_contained(ignored, rule);
    });
  }
  if (rules_.empty()) hints_.emplace_back("no rule is selected, so nothing can be found");
  for (const auto& [paths, patterns] : configuration.path_ignores) {
    path_ignores_.emplace_back(paths, named_by(patterns));
  }
}

Level RulePolicy::level_of(const Finding& finding) const {
  const auto change = levels_.find(finding.rule);
  // A finding that its rule lowered, because it costs nothing, stays low.
  if (change == levels_.end() || finding.level < change->second.usual) return finding.level;
  return change->second.chosen;
}

bool RulePolicy::ignores(const Finding& finding) const {
  return llvm::any_of(path_ignores_, [&](const auto& ignore) {
    return ignore.first.match(finding.at.file) &&
           std::ranges::count(ignore.second, finding.rule, &rules::Rule::name) > 0;
  });
}

}  // namespace trainlint::pipeline
