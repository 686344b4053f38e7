#pragma once

#include <string_view>
#include <vector>

#include "analyzer/analysis/facts/facts.h"

namespace trainlint::analysis {

/// Attention that is spelled out as single operators.
struct Attention {
  /// From the product of queries and keys to the product with the values.
  std::vector<const Operation*> chain;
  /// Why the softmax is no such thing, if it is not. It completes "silent, because ...".
  std::string_view objection;
};

bool is_softmax(const Operation& operation);

Attention attention_round(const Facts& facts, const Operation& softmax);

/// Whether the mask is cut from a triangle, so that it leaves each query some key.
bool is_causal_mask(const Facts& facts, const Operation& masking);

}  // namespace trainlint::analysis
