#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/ir/unit.h"
#include "analyzer/torch/versions.h"

namespace trainlint::analysis {

struct SourceUnit {
  const ir::Unit* ir = nullptr;
  /// The build targets that compile it, if known. They decide between duplicate definitions.
  std::vector<std::string> targets;
};

struct SourceLine {
  std::string file;  ///< Absolute.
  uint32_t line = 0;

  [[nodiscard]] bool holds(const ir::Unit& unit, const ir::Location& at) const {
    return at.line == line && unit.files[at.file] == file;
  }
};

struct Input {
  std::vector<SourceUnit> units;
  /// Qualified names of functions that the user declares to be one training step.
  std::vector<std::string> step_functions;
  /// Qualified names of functions that the user declares to wait for the GPU.
  std::vector<std::string> waiting_functions;
  torch::Version libtorch;
  /// The line that `--why` asks about.
  std::optional<SourceLine> watched;
};

}  // namespace trainlint::analysis
