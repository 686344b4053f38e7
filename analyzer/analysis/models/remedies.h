#pragma once

#include "analyzer/analysis/models/context.h"

// Most of the remedies header is read like any other code. These are the parts whose machinery
// would hide what they do.
namespace trainlint::analysis {

/// Whether the function is part of a copy of the header, under any namespace.
bool is_remedy(const ir::Unit& unit, const ir::Function& function);

/// Stands in for a call of the header's function, if it is one of those parts.
Modelled call_remedy(Context& context, FunctionRef function, const Value& self,
                     llvm::ArrayRef<Operand> arguments);

/// A method of what `graphed` returned.
Modelled call_graphed(Context& context, ObjectId id, const Call& call);

}  // namespace trainlint::analysis
