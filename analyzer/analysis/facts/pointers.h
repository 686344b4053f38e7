#pragma once

#include "analyzer/analysis/facts/facts.h"

// Pointers into tensors, and what becomes of them.
namespace trainlint::analysis {

/// Whether the pointer is used while the statement that took it is still running.
bool is_within_statement(const Facts& facts, const Access& access, const PointerUse& use);

/// The use as the function that took the pointer sees it: the call that leads to it, if any.
Birth seen_by_taker(const Facts& facts, const Access& access, const PointerUse& use);

/// Whether a lambda that may run on the GPU lies between the pointer and its use.
bool is_in_callback(const Facts& facts, const Access& access, const PointerUse& use);

/// Whether the function that takes the pointer, or the one that uses it, asks for strides.
bool asks_for_strides(const Access& access, const PointerUse& use);

/// Whether the tensor is known to hold that many channels, one whole plane after another.
bool holds_planes(const Facts& facts, const Tensor& tensor, int channels);

/// The access through which the host reads the operation's operand later on, or null.
const Access* later_host_read(const Facts& facts, const Operation& operation);

}  // namespace trainlint::analysis
