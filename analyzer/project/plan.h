#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/project/cache.h"
#include "analyzer/project/installation.h"
#include "analyzer/project/libtorch.h"
#include "analyzer/project/path_patterns.h"
#include "analyzer/project/root.h"
#include "analyzer/project/unit_plan.h"
#include "analyzer/support/files.h"

namespace trainlint::project {

/// Compiler arguments, with the folder that their paths start from.
struct ExtraFlags {
  std::vector<std::string> arguments;
  std::string folder;
};

struct PlanRequest {
  Root root;
  std::vector<ExtraFlags> flags;
  std::optional<LibTorch> libtorch;  ///< Named by the user.
  PathPatterns excluded;
  Installation installation;
  unsigned threads = 1;
};

/// What to parse, and why the other selected files are left alone.
struct Plan {
  std::vector<UnitPlan> units;
  /// Selected headers with LibTorch in them, to parse alone if no unit turns out to include them.
  std::vector<UnitPlan> spare_units;
  std::vector<std::string> selected_files;
  std::map<std::string, std::string> skipped;     ///< The reason, by file.
  std::map<std::string, std::string> unreadable;  ///< The reason, by file or folder.
  std::vector<LibTorch> libtorches;
  std::vector<std::string> presumed_build_folders;  ///< Selected, but left out for their names.
  std::vector<std::string> unread_response_files;
};

/// Finds the sources, their flags and LibTorch, without Clang. Throws Error with no LibTorch.
Plan make_plan(const PlanRequest& request, const UnsavedFiles& unsaved, Cache& cache);

}  // namespace trainlint::project
