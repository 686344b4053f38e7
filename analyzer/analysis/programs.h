#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "analyzer/analysis/facts/facts.h"
#include "analyzer/analysis/input.h"

namespace trainlint::analysis {

/// Finds the programs in the input, runs each and hands its facts to `consume`, with a number
/// that orders the programs the same way whatever the threads do. `consume` is called for one
/// program at a time, on any thread.
void for_each_program(const Input& input, llvm::function_ref<void(size_t, const Facts&)> consume);

}  // namespace trainlint::analysis
