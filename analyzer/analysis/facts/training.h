#pragma once

#include <vector>

#include "analyzer/analysis/facts/facts.h"

// What training does to a model.
namespace trainlint::analysis {

/// Whether the layer is a dropout or a batch norm that `eval()` and `train()` change.
bool depends_on_mode(const Facts& facts, const Operation& layer);

/// False only if each update in the step is known to leave the module's weights alone.
bool may_update(const Facts& facts, const BatchLoop& step, ObjectId module);

/// The step as it runs for each of the classes that a virtual call in it may train by. Only one of
/// them runs, so each is judged by itself. Empty if there is no such call.
///     std::unique_ptr<Agent> agent = make_agent(name);
///     while (true) agent->learn(observe());
std::vector<BatchLoop> variants_of(const Facts& facts, const BatchLoop& step);

}  // namespace trainlint::analysis
