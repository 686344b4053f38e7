#pragma once

#include "analyzer/analysis/facts/invariants.h"
#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// Computes the operation, and the invariant expression round it, before the loop.
void hoist(Editor& editor, const analysis::BatchLoop& step, const analysis::Operation& operation,
           const analysis::Invariants& invariants);

}  // namespace trainlint::rules::fixes
