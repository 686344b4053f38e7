#pragma once

#include <string_view>

#include "analyzer/analysis/state/scalar.h"

// Recognizing the comparisons that hold only now and then.
namespace trainlint::analysis {

/// For `left op right`. `right_source` is the code of the right side, if there is any.
Rarity recognize_interval(std::string_view op, const Scalar& left, const Scalar& right,
                          const ir::Node* right_source);

/// For `one || other`, where neither is a constant.
Rarity rarity_of_either(const Scalar& one, const Scalar& other);

}  // namespace trainlint::analysis
