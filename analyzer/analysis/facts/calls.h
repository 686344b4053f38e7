#pragma once

#include <ranges>
#include <vector>

#include "analyzer/analysis/facts/facts.h"

// What runs under a scope, and how it looks from a caller.
namespace trainlint::analysis {

using Operations = std::ranges::subrange<std::deque<Operation>::const_iterator>;

/// The scope of the call itself; 0 for a layer that is applied to loose parameters.
ScopeId own_scope(const Facts& facts, const ModelCall& call);

/// Everything that runs in the scope, nested loops included.
Operations operations_in(const Facts& facts, ScopeId scope);
Operations operations_in(const Facts& facts, const ModelCall& call);

/// The call of a function that the scope is part of, or 0 in the entry point.
ScopeId call_around(const Facts& facts, ScopeId scope);

/// The outermost loop round the scope, or else the scope itself.
ScopeId outermost_loop(const Facts& facts, ScopeId scope);

/// A site as the function that holds `outer` sees it: the call there that leads to it, if any.
Site seen_from(const Facts& facts, ScopeId outer, const Site& site, ScopeId scope);

/// A site in the user's function that the call enters; an empty one for LibTorch's modules.
Site callee_of(const Facts& facts, const ModelCall& call);

/// Every call of a model that the program makes from the same place as one of these.
std::vector<const ModelCall*> calls_at_same_sites(const Facts& facts,
                                                  llvm::ArrayRef<const ModelCall*> calls);

/// The call's operations and all that may take their results, in order.
std::vector<const Operation*> reached_from(const Facts& facts, const ModelCall& call);

}  // namespace trainlint::analysis
