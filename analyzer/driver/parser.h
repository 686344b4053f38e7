#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/driver/library_arguments.h"
#include "analyzer/driver/precompiled_headers.h"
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

struct ParsedUnit {
  std::string path;
  std::vector<std::string> targets;
  std::optional<ir::Unit> ir;
  /// The IR of a cached unit stays here until unpack_ir(): a run may have no need of it.
  std::string packed_ir;
  /// Changes with the IR and with the text behind it. Empty for a unit that was substituted.
  std::string identity;
  std::string failure;  ///< Why there is no IR.
  std::vector<std::string> files_read;
  Problems problems;
  bool is_cached = false;
  std::string misfit;  ///< Why the precompiled header was not used.

  [[nodiscard]] bool has_ir() const { return ir || !packed_ir.empty(); }
  [[nodiscard]] bool is_substituted() const { return identity.empty(); }
  void unpack_ir();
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

/// Gets the IR of units from the cache, or from worker processes that run Clang. It serves one
/// run, since it looks at each file only once.
class Parser {
 public:
  Parser(const UnsavedFiles& unsaved, project::Cache& cache, const ParseSettings& settings);

  /// One result for each unit, in order.
  std::vector<ParsedUnit> parse_units(const std::vector<project::UnitPlan>& units,
                                      const std::string& root);

 private:
  std::optional<ParsedUnit> load(const project::UnitPlan& unit, const std::string& root);
  ParsedUnit parse(const project::UnitPlan& unit, const std::string& root);
  [[nodiscard]] std::string key_of(const project::UnitPlan& unit, const std::string& root) const;
  [[nodiscard]] Job job_for(const project::UnitPlan& unit, const std::string& root) const;
  [[nodiscard]] Job recipe_for(const project::UnitPlan& unit) const;

  const UnsavedFiles& unsaved_;
  project::Cache& cache_;
  const ParseSettings& settings_;
  std::string build_identity_;
  LibraryArguments arguments_;
  DependencyChecker checker_;
  PrecompiledHeaders headers_;
};

}  // namespace trainlint::driver
