#include "rules/catalogue.h"

#include <algorithm>
#include <array>

#include "rules/rule_list.h"

namespace trainlint::rules {

#define TRAINLINT_DECLARE(record, name, folder) Rule record();
TRAINLINT_FOR_EACH_RULE(TRAINLINT_DECLARE)
#undef TRAINLINT_DECLARE

std::string_view name_of(Category category) {
  constexpr std::array kNames = {"waits", "timing",      "kernels", "waste",
                                 "speed", "correctness", "memory"};
  return kNames.at(static_cast<size_t>(category));
}

std::span<const Rule> catalogue() {
  static const auto rules = [] {
#define TRAINLINT_RECORD(record, name, folder) record(),
    std::array all = {TRAINLINT_FOR_EACH_RULE(TRAINLINT_RECORD)};
#undef TRAINLINT_RECORD
    std::ranges::sort(all, {},
                      [](const Rule& rule) { return std::pair(rule.category, rule.name); });
    return all;
  }();
  return rules;
}

const Rule* find_rule(std::string_view name) {
  if (name == kUnusedNolint.name) return &kUnusedNolint;
  const auto rule = std::ranges::find(catalogue(), name, &Rule::name);
  return rule != catalogue().end() ? &*rule : nullptr;
}

}  // namespace trainlint::rules
