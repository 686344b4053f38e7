#pragma once

#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// Does without a wait that the step makes on every pass, if it has one of the known shapes.
void avoid_wait(Editor& editor, const analysis::BatchLoop& step, const analysis::Operation& wait);

}  // namespace trainlint::rules::fixes
