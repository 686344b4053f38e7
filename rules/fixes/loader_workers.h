#pragma once

#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// Gives the loader workers, if its dataset and transforms may run in parallel.
void add_workers(Editor& editor, const analysis::Operation& loader);

}  // namespace trainlint::rules::fixes
