#pragma once

#include <span>
#include <string_view>

namespace trainlint::fix {

/// What the user should check after a rule's fix.
struct Caution {
  std::string_view rule;
  std::string_view text;
};

std::span<const Caution> cautions();

}  // namespace trainlint::fix
