#pragma once

#include "analyzer/analysis/models/context.h"

// What is certain about the batches of one of LibTorch's loaders.
namespace trainlint::analysis {

/// Notes that the dataset's examples go through a transform of this type.
void note_transform(Context& context, ObjectId dataset, const ir::Type* transform);

/// Adds to a stacked batch's data (part 0) or target what follows from one `example` of it. It
/// must be called just before the loader is recorded.
Tensor describe_batch(Context& context, const Object* dataset, int part, const Value& example,
                      Tensor batch, Dim count);

}  // namespace trainlint::analysis
