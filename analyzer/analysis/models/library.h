#pragma once

#include "analyzer/analysis/models/context.h"

// The way in to the models: everything that the project calls and does not define.
namespace trainlint::analysis {

Value call_library_function(Context& context, const Call& call);

/// If `call.self` is an object, it is exactly one.
Value call_library_method(Context& context, const Call& call);

/// Builds a value of a type that is not one of the project's classes or a wrapper.
Value construct_library_value(Context& context, const ir::Type& type,
                              llvm::ArrayRef<Operand> arguments, bool is_braced);

/// Gives a project's object what it inherits from a library class.
void initialize_library_base(Context& context, ObjectId id, std::string_view class_name,
                             llvm::ArrayRef<Operand> arguments);

/// Code that could not be read was handed these; it may have done anything with them.
Value call_unread(Context& context, std::string_view name, llvm::ArrayRef<Operand> operands,
                  const ir::Type* result);

/// `value` as a variable of `type` holds it. An unknown value becomes an unknown of that type.
Value adapt_to_library_type(Value value, const ir::Type& type);

}  // namespace trainlint::analysis
