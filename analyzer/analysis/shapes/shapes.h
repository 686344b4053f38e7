#pragma once

#include "analyzer/analysis/shapes/sizing.h"

namespace trainlint::analysis {

/// The shape of the result, by the rule in the operator's row.
Shape shape_of(const Sizing& call);

/// The shape of `tensor[index]` or `tensor.index({...})`.
Shape indexed_shape(Context& context, const Shape& tensor, const Value& index);

// How the parts of an index that are no numbers or tensors are kept, as Text.
inline constexpr std::string_view kWholeAxis = ":";
inline constexpr std::string_view kPartOfAxis = "(slice)";
inline constexpr std::string_view kNewAxis = "None";
inline constexpr std::string_view kOtherAxes = "...";

}  // namespace trainlint::analysis
