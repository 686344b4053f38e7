#pragma once

#include "analyzer/analysis/shapes/sizing.h"

// One function for each torch::ShapeRule. tests/properties/shapes.py compares them with LibTorch.
namespace trainlint::analysis::shapes {

// factories.cpp
Shape given_sizes(const Sizing& call);
Shape over_buffer(const Sizing& call);
Shape vector(const Sizing& call);
Shape square(const Sizing& call);
Shape of_values(const Sizing& call);

// views.cpp
Shape reshape(const Sizing& call);
Shape expand(const Sizing& call);
Shape flatten(const Sizing& call);
Shape squeeze(const Sizing& call);
Shape new_axis(const Sizing& call);
Shape permute(const Sizing& call);
Shape select(const Sizing& call);
Shape slice(const Sizing& call);
Shape narrow(const Sizing& call);
Shape repeat(const Sizing& call);
Shape index_select(const Sizing& call);
/// For `permute`, `transpose` and their kin: the operand's axis that each of the result's is.
/// Where the rank is unknown it may list more axes than there are.
std::optional<llvm::SmallVector<size_t, kMostDims>> permutation(const Sizing& call);

// combinations.cpp
Shape broadcast(const Sizing& call);
Shape concatenate(const Sizing& call);
Shape stack(const Sizing& call);
Shape reduced(const Sizing& call);
Shape matmul(const Sizing& call);
Shape loss(const Sizing& call);
Shape broadcast_loss(const Sizing& call);

// layers.cpp
Shape linear(const Sizing& call);
Shape convolution(const Sizing& call);
Shape pool(const Sizing& call);
Shape adaptive_pool(const Sizing& call);
Shape resized(const Sizing& call);
Shape batch_norm(const Sizing& call);
Shape embedding(const Sizing& call);
/// Of the output, and not of the hidden state beside it.
Shape recurrent(const Sizing& call);

}  // namespace trainlint::analysis::shapes
