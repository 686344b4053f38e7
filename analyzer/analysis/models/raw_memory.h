#pragma once

#include "analyzer/analysis/models/context.h"

// Tensors over plain memory, and pointers into tensors.
namespace trainlint::analysis {

/// Records a `from_blob` with these operands and this result.
LoanId lend_buffer(Context& context, llvm::ArrayRef<Operand> operands, const Tensor& result);

/// `data_ptr` or an accessor.
Value access_memory(Context& context, const Call& call, const Tensor& tensor,
                    const torch::Operator& op);

/// Records the use if the value is a pointer into a tensor, or a matrix over one.
void note_pointer_use(Context& context, const Value& value, PointerUse use);

/// What is read through a pointer into a tensor; unknown for any other value.
Value read_through(Context& context, const Value& pointer);

/// Records what a function that is not followed does with the pointers among its operands.
void note_pointers_handed(Context& context, const Call& call, llvm::ArrayRef<Operand> operands);

}  // namespace trainlint::analysis
