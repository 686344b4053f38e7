#pragma once

#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// Lets a loop over parameters only gather them, and updates them all after it.
void update_all_at_once(Editor& editor, analysis::ScopeId loop);

}  // namespace trainlint::rules::fixes
