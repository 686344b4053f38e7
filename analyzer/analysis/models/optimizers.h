#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

void initialize_optimizer(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments);

/// `optimizer` is 0 where only the method's name or class says that it is one.
Modelled call_optimizer_method(Context& context, ObjectId optimizer, const Call& call);

}  // namespace trainlint::analysis
