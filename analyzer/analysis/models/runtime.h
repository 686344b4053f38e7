#pragma once

#include "analyzer/analysis/models/context.h"

// Clocks, explicit waits, and LibTorch's global modes with their guards.
namespace trainlint::analysis {

Modelled call_runtime_function(Context& context, const Call& call);

void record_synchronize(Context& context, std::string_view name, ExplicitWait wait);

/// An object that calls this when it is destroyed.
Value make_exit_guard(Context& context, const Value& callable);
/// Switches the mode if the object's class is one of LibTorch's guards.
void enter_guard(Context& context, ObjectId id, llvm::ArrayRef<Operand> arguments);
void leave_guard(Context& context, ObjectId id);

}  // namespace trainlint::analysis
