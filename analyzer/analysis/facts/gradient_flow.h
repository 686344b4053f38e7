#pragma once

#include "analyzer/analysis/facts/facts.h"

// How values get from a model's output to the loss, and whether gradients can follow them back.
namespace trainlint::analysis {

/// The read, by `item` or through a pointer, of a model's output whose number this operation puts
/// into a tensor again. Null if it takes no such number.
const Operation* graph_cut_before(const Facts& facts, const Operation& rebuild);

/// The backward pass whose loss has the result as one of its terms, or null. A weight, a scale or
/// a target is no term.
const Operation* backward_over_term(const Facts& facts, const Operation& term);

/// The reduction to one number that takes the result through elementwise work alone, or null.
const Operation* reduced_to_number(const Facts& facts, const Operation& source);

/// Whether the host reads what a model chose, as opposed to how well it did:
///     auto scores = policy(state);
///     environment.step(scores.argmax().item<int>());
bool reads_decision(const Facts& facts, const Operation& read);

}  // namespace trainlint::analysis
