#pragma once

#include <string_view>

namespace trainlint::report {

/// The Markdown of docs/rules/RULE.md, which is built into the program. Empty if there is none.
std::string_view rule_page(std::string_view rule);

}  // namespace trainlint::report
