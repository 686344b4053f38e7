#pragma once

#include <string>
#include <vector>

#include "analyzer/ir/unit.h"

namespace trainlint::analysis {

struct SourceUnit {
  const ir::Unit* ir = nullptr;
  /// The build targets that compile it, if known. They decide between duplicate definitions.
  std::vector<std::string> targets;
};

struct Input {
  std::vector<SourceUnit> units;
  /// Qualified names of functions that the user declares to be one training step.
  std::vector<std::string> step_functions;
  /// Qualified names of functions that the user declares to wait for the GPU.
  std::vector<std::string> waiting_functions;
  unsigned threads = 1;
};

}  // namespace trainlint::analysis
