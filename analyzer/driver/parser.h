#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/driver/protocol.h"
#include "analyzer/ir/unit.h"
#include "analyzer/project/cache.h"
#include "analyzer/project/installation.h"

namespace trainlint::driver {

struct Progress {
  size_t done = 0;
  size_t total = 0;  ///< Units that are not in the cache.
  std::string file;  ///< The one that was started last.
};

enum class Route : uint8_t { kCache, kPrecompiled, kPlain };

struct ParsedUnit {
  std::string path;
  std::vector<std::string> targets;
  std::optional<ir::Unit> ir;
  std::string failure;  ///< Why there is no IR.
  std::vector<std::string> files_read;
  Problems problems;
  Route route = Route::kCache;
  std::string misfit;  ///< Why the precompiled header was not used.
};

struct ParseSettings {
  project::Installation installation;
  unsigned threads = 1;
  Limits limits;
  bool use_precompiled_header = true;
  /// If not, cached units are taken without a look at LibTorch's thousands of headers.
  bool checks_libraries = true;
  /// If set, sees each unit first, and may supply it in place of the cache and the worker.
  std::function<std::optional<ParsedUnit>(const project::UnitPlan&)> substitute;
  /// Called from several threads, one at a time.
  std::function<void(const Progress&)> on_progress;
};

/// The IR of each unit, in order: from the cache, or from worker processes that run Clang.
std::vector<ParsedUnit> parse_units(const std::vector<project::UnitPlan>& units,
                                    const std::string& root, const UnsavedFiles& unsaved,
                                    project::Cache& cache, const ParseSettings& settings);

}  // namespace trainlint::driver
