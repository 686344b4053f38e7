#pragma once

#include <llvm/ADT/StringMap.h>

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "analyzer/analysis/link/entry_points.h"
#include "analyzer/pipeline/lint.h"
#include "analyzer/pipeline/rule_policy.h"
#include "rules/results.h"

namespace trainlint::pipeline {

/// Gets the result of each program from the cache, or else from a process of its own that has
/// limits on time and memory.
class ProgramRunner {
 public:
  /// `identities` has an entry for each unit of the input, which changes with its code and its
  /// targets.
  /// `settings` stands for everything else that the results depend on.
  ProgramRunner(const analysis::Input& input, const std::vector<std::string>& identities,
                std::string settings, const Rules& rules, const Request& request,
                project::Cache& cache);

  /// In an order that does not depend on the threads.
  std::vector<rules::ProgramResult> run_all();

  [[nodiscard]] size_t analyzed_count() const { return analyzed_; }
  /// Where the programs start that passed a limit or crashed, and so have no result at all.
  [[nodiscard]] const std::vector<SourcePosition>& failed() const { return failed_; }

 private:
  /// Indices into a unit's functions, by the unit's path.
  using Functions = std::map<std::string, std::vector<uint32_t>>;

  /// What is cached, and what a process hands back.
  struct Outcome {
    rules::ProgramResult result;
    Functions entered;
    Functions steps_called_once;
    Functions steps_called_in_loops;
    std::map<std::string, std::string> unit_identities;  ///< Of the units that it saw.
    std::vector<std::string> names;                      ///< Those that it looked up.
    uint64_t names_digest = 0;
    bool has_failed = false;
  };

  struct Unit {
    const ir::Unit* ir = nullptr;
    std::string_view identity;
  };

  Outcome obtain(const analysis::EntryPoint& entry);
  [[nodiscard]] Outcome analyze(const analysis::EntryPoint& entry) const;
  Outcome analyze_in_isolation(const analysis::EntryPoint& entry);
  [[nodiscard]] std::string key_of(const analysis::EntryPoint& entry) const;
  bool is_current(const Outcome& outcome);
  uint64_t digest_of(const std::vector<std::string>& names);
  void for_each(const Functions& functions,
                llvm::function_ref<void(analysis::FunctionRef)> visit) const;

  analysis::Symbols symbols_;
  std::string settings_;
  const Rules& rules_;
  const Request& request_;
  project::Cache& cache_;
  llvm::StringMap<Unit> units_;
  std::mutex digests_mutex_;
  llvm::StringMap<uint64_t> digests_;
  std::atomic<size_t> analyzed_ = 0;
  std::vector<SourcePosition> failed_;
};

}  // namespace trainlint::pipeline
