#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "analyzer/analysis/link/symbols.h"
#include "analyzer/analysis/state/ids.h"

// What is known of optimizers and loaders from their construction.
namespace trainlint::analysis {

/// One of LibTorch's own optimizers, and no class that derives from it.
struct BuiltOptimizer {
  ObjectId object = 0;
  std::string_view name;                         ///< Without its namespace.
  std::optional<size_t> most_tensors;            ///< That it updates, if there is a known bound.
  std::optional<std::vector<ObjectId>> modules;  ///< Whose weights it was given, if all are known.
};

/// What a loader runs to make a batch.
struct BuiltLoader {
  OpId made_by = 0;
  bool is_known = false;          ///< All of the dataset and its transforms were seen.
  std::vector<ClassRef> classes;  ///< Those of the user's own among them.
  std::vector<Site> functions;    ///< Lambdas and functions that serve as transforms.
  std::vector<CellId> cells;      ///< What all these can reach.
  std::vector<ObjectId> objects;
};

}  // namespace trainlint::analysis
