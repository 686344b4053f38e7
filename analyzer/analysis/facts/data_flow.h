#pragma once

#include <llvm/ADT/DenseSet.h>

#include "analyzer/analysis/facts/facts.h"

// Where tensors come from and where they go.
namespace trainlint::analysis {

/// The operation that made the tensor's memory, past all views. The walk stops once it is at
/// or before `earliest`.
OpId origin_past_views(const Facts& facts, OpId origin, OpId earliest = 0);

/// The uploads that a host factory's result goes to, if it goes nowhere else.
llvm::SmallVector<const Operation*, 2> sole_uploads_of(const Facts& facts,
                                                       const Operation& factory);

/// For `Facts::reaches`, to stay in the autograd graph.
bool keeps_graph(const Operation& operation);

/// Whether `backward` or `autograd::grad` is given something computed from the result.
bool is_differentiated(const Facts& facts, const Operation& source);

/// Whether a backward pass outside any step may use the graph that the call builds.
bool is_graph_used(const Facts& facts, const ModelCall& call);

/// Whether the result always goes to batch or instance norm, and nowhere else.
bool feeds_only_norm(const Facts& facts, const Operation& layer);

/// The reads whose number sizes a new tensor or bounds a view:
///     const int64_t count = hits.sum().item<int64_t>();
///     auto slots = torch::empty({count}, options);
llvm::DenseSet<OpId> reads_of_sizes(const Facts& facts);

/// The functions that take a host accessor of a tensor that might be on the GPU. That would crash,
/// so what they are given is on the CPU after all.
llvm::DenseSet<const ir::Function*> functions_on_host_data(const Facts& facts);

/// Whether a later layer multiplies the result.
bool feeds_another_layer(const Facts& facts, const Operation& layer);

}  // namespace trainlint::analysis
