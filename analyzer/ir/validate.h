#pragma once

#include "analyzer/ir/unit.h"

namespace trainlint::ir {

/// The deepest tree that a unit may hold, so that walking it cannot overflow the stack.
inline constexpr unsigned kMaxNesting = 2048;

/// Whether every index is in range and every node has the children that its kind promises.
bool is_well_formed(const Unit& unit);

}  // namespace trainlint::ir
