#pragma once

#include <string_view>

#include "analyzer/analysis/facts/facts.h"
#include "rules/results.h"

namespace trainlint::rules::why {

/// A line each for the device, dtype and layout that a tensor has at `tick`, with the place where
/// that was decided. `role` names the tensor.
WhyLines describe_tensor(const analysis::Facts& facts, std::string_view role,
                         const analysis::Tensor& tensor, analysis::Tick tick, uint8_t depth);

}  // namespace trainlint::rules::why
