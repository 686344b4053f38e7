#pragma once

#include "analyzer/analysis/facts/facts.h"

// Telling work that is known to be tiny from the rest.
namespace trainlint::analysis {

/// Whether the loop runs a model, and every layer that multiplies is known to be narrower.
bool has_only_layers_under(const BatchLoop& loop, uint32_t width);

/// Whether it is known to hold at most a kilobyte of floats.
bool is_tiny(const Tensor& tensor);

/// How many passes the loops make that lie round `inner` within its function, if that is known.
/// Batch loops do not count.
struct LoopNest {
  int depth = 0;
  std::optional<double> passes;
};
LoopNest nest_around(const Facts& facts, ScopeId inner);

/// Whether the code runs once in the whole program, apart from the loops in its own function.
bool is_done_once(const Facts& facts, ScopeId scope);

}  // namespace trainlint::analysis
