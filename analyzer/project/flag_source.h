#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/project/build_scripts.h"
#include "analyzer/project/compilation_database.h"
#include "analyzer/project/plan.h"
#include "analyzer/project/source_tree.h"

namespace trainlint::project {

/// Gives each file its flags and its LibTorch: from the database, else from the build scripts.
class FlagSource {
 public:
  FlagSource(const PlanRequest& request, const SourceTree& tree);

  /// The unit has no LibTorch if none was found.
  UnitPlan unit_for(const std::string& path);
  [[nodiscard]] const LibTorch& libtorch_of(const UnitPlan& unit) const {
    return libtorches_.at(unit.libtorch);
  }
  /// Those that the flags of the units so far have named.
  [[nodiscard]] const std::set<std::string>& unread_response_files() const {
    return unread_response_files_;
  }

 private:
  /// The file's own entry, or that of its nearest neighbour.
  [[nodiscard]] const CompileCommand* command_for(const std::string& path) const;
  std::optional<LibTorch> take_libtorch(CompileFlags& flags);

  const PlanRequest& request_;
  CompilationDatabase database_;
  BuildScripts scripts_;
  std::optional<LibTorch> fallback_;
  std::map<std::string, std::optional<LibTorch>> by_include_folder_;
  std::map<std::string, LibTorch> libtorches_;
  std::set<std::string> unread_response_files_;
};

}  // namespace trainlint::project
