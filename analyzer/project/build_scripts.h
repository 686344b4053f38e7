#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/project/compile_flags.h"

namespace trainlint::project {

/// What one build script says about its GPU build. Scripts are read as text and never run.
struct BuildHints {
  Macros gpu_macros;      ///< They, or their branch, ask for CUDA, the GPU or LibTorch.
  Macros folder_macros;   ///< Defined for the script's whole folder, with no condition.
  unsigned standard = 0;  ///< The newest that it names.
};

BuildHints read_build_hints(std::string_view path, std::string_view script);

/// Stands in for a compilation database, as far as macros and the standard go.
class BuildScripts {
 public:
  explicit BuildScripts(const std::vector<std::string>& paths);
  [[nodiscard]] CompileFlags flags_for(std::string_view source) const;

 private:
  /// By the folder whose sources they apply to.
  std::map<std::string, std::vector<BuildHints>> by_folder_;
};

}  // namespace trainlint::project
