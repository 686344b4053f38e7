#pragma once

#include "analyzer/analysis/models/context.h"

// Backward passes, custom autograd functions and clipping.
namespace trainlint::analysis {

Tensor gradient_of(const Tensor& tensor);

/// Notes that the tensor's contents are replaced, which for a gradient is a reset by hand.
void note_write(Context& context, const Tensor& tensor);

/// Notes that a tensor with a graph is added to a sum or container. `outlives` says whether that
/// keeper was there before a given loop.
void note_kept(Context& context, const Tensor& tensor, llvm::function_ref<bool(ScopeId)> outlives);

/// The same where the keeper is a tensor: `cell` held `before`, and `total` is what it grew to.
void note_gathered(Context& context, CellId cell, const Tensor& before, const Tensor& total);

void run_backward(Context& context, const Tensor& loss);

/// `torch::autograd`'s and `torch::nn::utils`'s functions; nothing for any other.
Modelled call_autograd_function(Context& context, const Call& call);

/// The methods of a custom function's `AutogradContext`; nothing for any other.
Modelled call_autograd_context_method(Context& context, ObjectId id, const Call& call);

}  // namespace trainlint::analysis
