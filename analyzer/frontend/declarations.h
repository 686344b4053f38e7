#pragma once

#include <llvm/ADT/ArrayRef.h>

#include "analyzer/frontend/body_lowering.h"

namespace trainlint::frontend {

/// Adds the functions, classes and variables in `roots` to the unit, with their templates'
/// instances and every class of the project that they name.
void lower_declarations(const UnitContext& unit, llvm::ArrayRef<const clang::Decl*> roots);

}  // namespace trainlint::frontend
