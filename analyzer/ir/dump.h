#pragma once

#include <string>

#include "analyzer/ir/unit.h"

namespace trainlint::ir {

/// The unit as indented text, for debugging the frontend and for its tests.
std::string dump(const Unit& unit);

}  // namespace trainlint::ir
