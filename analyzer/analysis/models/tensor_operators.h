#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// What a caller knows of an operator beyond its name. A module gives all of it.
struct Layer {
  const torch::Operator* op = nullptr;  ///< Null to look it up by the name.
  uint32_t built = 0;                   ///< Index into Run::layers.
  uint32_t in_size = 0;
  uint32_t out_size = 0;
  ObjectId module = 0;
};

/// Applies an operator of the table, or an unknown one. `operands` includes the tensor whose
/// method it is.
Value apply_operator(Context& context, std::string_view name, llvm::ArrayRef<Operand> operands,
                     const ir::Type* result = nullptr, const Layer& layer = {});

/// An overloaded C++ operator with a tensor operand.
Value apply_tensor_operator(Context& context, std::string_view op,
                            llvm::ArrayRef<Operand> operands);

}  // namespace trainlint::analysis
