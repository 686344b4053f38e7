#pragma once

#include "analyzer/analysis/facts/facts.h"

// What training does to a model.
namespace trainlint::analysis {

/// Whether the layer is a dropout or a batch norm that `eval()` and `train()` change.
bool depends_on_mode(const Facts& facts, const Operation& layer);

/// False only if each update in the step is known to leave the module's weights alone.
bool may_update(const Facts& facts, const BatchLoop& step, ObjectId module);

}  // namespace trainlint::analysis
