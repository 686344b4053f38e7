#pragma once

#include <string_view>

namespace trainlint::rules::fixes {

inline constexpr std::string_view kRemediesHeader = "trainlint_remedies.h";

}  // namespace trainlint::rules::fixes
