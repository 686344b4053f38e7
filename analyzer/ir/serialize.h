#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/ir/unit.h"

namespace trainlint::ir {

/// A compact binary form, for the cache and for worker processes. Only the same build reads it.
std::string serialize(const Unit& unit);

/// Returns nothing for bytes that are cut short or do not describe a well-formed unit.
std::optional<Unit> deserialize(std::string_view bytes);

}  // namespace trainlint::ir
