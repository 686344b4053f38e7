#pragma once

#include "analyzer/analysis/models/context.h"

// A variant is looked through: its value is that of the alternatives that it may hold.
namespace trainlint::analysis {

/// `std::get`, `std::visit` and their kin; nothing if the call is not about a variant.
Modelled call_variant_function(Context& context, const Call& call);

/// The methods of the variant itself; nothing for those of what it holds.
Modelled call_variant_method(Context& context, const Call& call);

}  // namespace trainlint::analysis
