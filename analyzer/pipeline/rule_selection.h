#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rules/catalogue.h"

namespace trainlint::pipeline {

using Rules = std::vector<const rules::Rule*>;

/// The rules that a name, a glob, "all" or "default" stands for. Throws Error if there is none.
Rules rules_matching(std::string_view pattern);

/// In the catalogue's order. With nothing selected, the rules above the level of advice.
Rules choose_rules(const std::vector<std::string>& select, const std::vector<std::string>& ignore);

}  // namespace trainlint::pipeline
