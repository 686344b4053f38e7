#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include "analyzer/analysis/facts/facts.h"
#include "analyzer/analysis/link/resolver.h"

namespace trainlint::analysis {

/// Runs the program that starts at `entry`, and hands its facts to `consume`. Returns what of the
/// project they depend on. It recurses as deeply as the program's calls nest, and does not free the
/// run, so it is meant for a process that ends afterwards.
Lookups analyze_program(const Symbols& symbols, const EntryPoint& entry,
                        llvm::function_ref<void(const Facts&, HostCode&)> consume);

}  // namespace trainlint::analysis
