#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// The standard functions that move values about or call back; nothing for any other.
Modelled call_standard_function(Context& context, const Call& call);

/// Calls what `std::bind` returned.
Value call_bound(Context& context, ObjectId bound, llvm::ArrayRef<Operand> arguments);

/// Runs `callable, arguments...` as a new thread would, with LibTorch's modes at their defaults.
Value run_on_new_thread(Context& context, llvm::ArrayRef<Operand> operands);

}  // namespace trainlint::analysis
