#pragma once

#include "rules/fixes/editor.h"

// What a fix must know before it changes which tensors share their memory.
namespace trainlint::rules::fixes {

/// An in-place operation on the result, or on what may be a view of it. It may have no node.
Site write_through(const analysis::Facts& facts, const analysis::Operation& source);

/// Withholds a fix that copies the result of this `from_blob`, unless the buffer and the tensor
/// have no more to do with each other. The copy is taken at once, and neither sees later writes.
void require_no_write_through_blob(const analysis::Facts& facts, const Site& blob);

}  // namespace trainlint::rules::fixes
