#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// The shape of the result, by the rule in the operator's row. `operation.result` holds the shape
/// that its operands broadcast to.
Shape shape_of(Context& context, llvm::ArrayRef<Operand> operands, const Operation& operation);

}  // namespace trainlint::analysis
