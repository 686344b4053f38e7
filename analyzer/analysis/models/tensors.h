#pragma once

#include "analyzer/analysis/models/context.h"

// Reading tensors out of operands, and recording an operation on them.
namespace trainlint::analysis {

/// The tensor as it is now: a parameter follows its module to another device or dtype.
Tensor current(Context& context, Tensor tensor);

/// The tensors among the operands, those inside lists included.
llvm::SmallVector<Tensor, 4> tensors_in(Context& context, llvm::ArrayRef<Operand> operands);

/// One tensor that stands for all those among the operands.
Tensor representative(Context& context, llvm::ArrayRef<Operand> operands);

/// An operation on `inputs` whose result has what an elementwise operator's would.
Operation operation_on(Context& context, std::string_view name, llvm::ArrayRef<Tensor> inputs);

/// Records the operation and returns its result.
Tensor finish(Context& context, Operation operation, Launch launch);

/// Writes down that the next operation has operands on both devices.
void note_mixed_devices(Context& context, const Tensor& on_cpu, const Tensor& on_gpu);

/// Notes that `written` has been stored into a part of the tensor that these cells hold.
void note_part_written(Context& context, const Place& whole, const Tensor& written);

/// The numbers of a list, with -1 for each that is not a constant.
std::vector<double> constants_in(Context& context, const Value& list);

/// The value as the size of a dimension; 0 if it is no constant or cannot be one.
uint32_t size_of(const Value& number);

/// Everything that the operands say about device, dtype and layout.
Options options_in(llvm::ArrayRef<Operand> operands);

Options options_of(const Tensor& tensor);

}  // namespace trainlint::analysis
