#pragma once

#include "analyzer/analysis/models/context.h"

// Running a module.
namespace trainlint::analysis {

/// A layer's leading sizes, given directly or through its options; 0 if unknown.
uint32_t size_argument(Context& context, ObjectId layer, size_t index);

/// Marks the current scope as a call of the module.
void note_module_call(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments);

/// The forward pass of one of LibTorch's own modules.
Value run_forward(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments);

}  // namespace trainlint::analysis
