#pragma once

#include "analyzer/analysis/models/context.h"

// Calls of code that has neither a definition nor a model.
namespace trainlint::analysis {

/// What any library call may do: write through pointers, and call what it is given.
Value call_plain(Context& context, const Call& call, llvm::ArrayRef<Operand> operands);

/// A method that was not read may have set its object's members, unless it is const.
void forget_receiver(Context& context, const Value& self, std::string_view signature);

/// Code that could not be read was handed these; it may have done anything with them.
Value call_unread(Context& context, std::string_view name, llvm::ArrayRef<Operand> operands,
                  const ir::Type* result);

}  // namespace trainlint::analysis
