#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// The tensor as it is now: a parameter follows its module to another device or dtype.
Tensor current(Context& context, Tensor tensor);

/// The tensors among the operands, those inside lists included.
llvm::SmallVector<Tensor, 4> tensors_in(Context& context, llvm::ArrayRef<Operand> operands);

/// An operation on `inputs` whose result has what an elementwise operator's would.
Operation operation_on(Context& context, std::string_view name, llvm::ArrayRef<Tensor> inputs);

/// Records the operation and returns its result.
Tensor finish(Context& context, Operation operation, Launch launch);

/// Applies an operator of the table, or an unknown one. `operands` includes the tensor whose
/// method it is. `prepare` lets a layer add its weights and sizes.
Value apply_operator(Context& context, std::string_view name, llvm::ArrayRef<Operand> operands,
                     const ir::Type* result = nullptr,
                     llvm::function_ref<void(Operation&)> prepare = {});

/// An overloaded C++ operator with a tensor operand.
Value apply_tensor_operator(Context& context, std::string_view op,
                            llvm::ArrayRef<Operand> operands);

/// Notes that the tensor's contents are replaced, which for a gradient is a reset by hand.
void note_write(Context& context, const Tensor& tensor);

/// Notes that a tensor with a graph is added to a sum or container. `outlives` says whether that
/// keeper was there before a given loop.
void note_kept(Context& context, const Tensor& tensor, llvm::function_ref<bool(ScopeId)> outlives);

/// Everything that the operands say about device, dtype and layout.
Options options_in(llvm::ArrayRef<Operand> operands);

Options options_of(const Tensor& tensor);

}  // namespace trainlint::analysis
