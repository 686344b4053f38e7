#pragma once

#include <llvm/ADT/STLExtras.h>

#include <vector>

#include "analyzer/project/token_index.h"
#include "analyzer/project/unit_plan.h"

namespace trainlint::project {

/// What the tokens tell of one unit, and which others define what it declares. Each list is sorted,
/// and errs towards too many.
struct UnitLinks {
  bool uses_torch = false;
  bool uses_clock_or_gpu = false;
  bool has_main = false;
  std::vector<size_t> calls;       ///< They define functions and variables that it may use.
  std::vector<size_t> named;       ///< Those of `calls` that its source or its tensor code names.
  std::vector<size_t> subclasses;  ///< They derive from classes that it uses.

  [[nodiscard]] auto all() const { return llvm::concat<const size_t>(calls, subclasses); }
};

std::vector<UnitLinks> link_units(const std::vector<UnitPlan>& units, TokenIndex& index);

}  // namespace trainlint::project
