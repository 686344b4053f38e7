#pragma once

#include "analyzer/analysis/models/context.h"

namespace trainlint::analysis {

/// The class of what `sizes()` returns.
inline constexpr std::string_view kSizesClass = "(sizes)";

/// The methods of a tensor that the host answers without asking the device; nothing for any other.
Modelled query_tensor(Context& context, const Call& call);

/// Whether two lists of sizes are equal, where that is known.
std::optional<bool> are_same_sizes(Context& context, const Value& one, const Value& other);

}  // namespace trainlint::analysis
