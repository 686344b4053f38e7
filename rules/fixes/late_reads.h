#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "rules/fixes/editor.h"

namespace trainlint::rules::fixes {

/// `item`, or a copy to the host that only `item` reads.
bool is_read_of_number(const analysis::Facts& facts, const analysis::Operation& wait);

/// Lets the statement that reads a value back run once that value has arrived. All of the loop's
/// reads that allow it are taken along, apart from those that `has_other_fix`.
void read_late(Editor& editor, const analysis::BatchLoop& step, const analysis::Operation& read,
               llvm::function_ref<bool(const analysis::Operation&)> has_other_fix);

}  // namespace trainlint::rules::fixes
