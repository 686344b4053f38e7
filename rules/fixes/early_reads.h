#pragma once

#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// Starts the copy of a value before the backward pass, so that reading it afterwards waits for the
/// forward pass alone. The variable's other reads nearby are taken along.
void read_early(Editor& editor, const analysis::BatchLoop& step, const analysis::Operation& read);

}  // namespace trainlint::rules::fixes
