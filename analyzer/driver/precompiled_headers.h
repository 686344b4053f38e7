#pragma once

#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/driver/protocol.h"
#include "analyzer/project/cache.h"
#include "analyzer/support/memory_file.h"

namespace trainlint::driver {

struct PrecompiledHeader {
  std::string identity;  ///< Changes with anything that it was made from.
  std::string checksum;
  std::vector<std::string> tested_macros;
  project::Macros macros;  ///< Those of the command line that were tested.
  std::string defect;      ///< The first error in the headers themselves.
  std::string file;        ///< Where this run's workers find it.
};

/// Makes and shares precompiled headers. One serves every unit that agrees with it on the library
/// folders, the standard and the macros that its headers test. Threads may share this object.
class PrecompiledHeaders {
 public:
  PrecompiledHeaders(project::Cache& cache, DependencyChecker& checker, std::string worker)
      : cache_(cache), checker_(checker), worker_(std::move(worker)) {}

  /// `recipe` is a job that would parse the header alone. Returns null if it cannot be made.
  const PrecompiledHeader* obtain(Job recipe);
  /// Whether the headers behind an identity are unchanged. The file itself need not exist.
  bool is_current(const std::string& identity);

 private:
  struct Family {
    std::mutex mutex;
    std::list<PrecompiledHeader> ready;
    /// Headers built in this run, kept so that it works without a cache.
    std::list<MemoryFile> files;
    bool has_failed = false;
  };

  bool is_usable(const PrecompiledHeader& header);
  std::optional<PrecompiledHeader> build(Job recipe, const MemoryFile& output);

  project::Cache& cache_;
  DependencyChecker& checker_;
  std::string worker_;
  std::mutex mutex_;
  std::map<std::string, Family> families_;
  std::map<std::string, bool> current_;
};

}  // namespace trainlint::driver
