#pragma once

#include "analyzer/analysis/models/context.h"

// The standard containers, and their likes in LibTorch.
namespace trainlint::analysis {

/// Builds a sequence, map or tuple.
Value construct_container(Context& context, const ir::Type& type, llvm::ArrayRef<Operand> arguments,
                          bool is_braced);

/// `container[key]`, which for a map may add the entry.
Place subscript(Context& context, const Value& container, const Value& key);

/// What iterating over the container yields; for a map, its entries.
Place iterated_items(Context& context, const Value& container);

Modelled call_container_method(Context& context, const Call& call);

/// A search for the number of this pass, which is seldom found; nothing for any other call.
///     const std::set<int> milestones = {1000, 5000};
///     if (milestones.count(step)) save();
Modelled call_search_for_pass(Context& context, const Call& call);

}  // namespace trainlint::analysis
