#pragma once

#include <string>

#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// Adds a statement where the program first works with LibTorch on its way to the step.
void set_at_start(Editor& editor, const analysis::BatchLoop& step, const std::string& statement);

}  // namespace trainlint::rules::fixes
