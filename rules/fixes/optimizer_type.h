#pragma once

#include <string_view>

#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// Whether the remedies header has a counterpart of this class of `torch::optim`.
bool has_fused_form(std::string_view optimizer);

/// Builds that counterpart instead.
void fuse_optimizer(Editor& editor, const Site& construction, std::string_view optimizer);

}  // namespace trainlint::rules::fixes
