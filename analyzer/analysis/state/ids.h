#pragma once

#include <cstdint>

#include "analyzer/ir/unit.h"

namespace trainlint::analysis {

// Indices into the tables of one run. In each, 0 means none.
using CellId = uint32_t;
using ObjectId = uint32_t;
using OpId = uint32_t;
using ScopeId = uint32_t;
using ReadingId = uint32_t;
using DurationId = uint32_t;
using LoanId = uint32_t;
using AccessId = uint32_t;
/// Names a number that is not known, so that two uses of it can be told to be equal.
using Symbol = uint32_t;
/// Counts what has happened so far, so that a later event has a larger one.
using Tick = uint32_t;

/// A node of the IR, with what is needed to name its place.
struct Site {
  const ir::Unit* unit = nullptr;
  const ir::Function* function = nullptr;
  const ir::Node* statement = nullptr;
  const ir::Node* node = nullptr;
};

}  // namespace trainlint::analysis
