#pragma once

#include <llvm/ADT/StringMap.h>

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/project/root.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/project/token_index.h"
#include "analyzer/project/unit_plan.h"

namespace trainlint::project {

/// Follows a unit's includes through the project, adding the include folders that its flags lack.
class IncludeResolver {
 public:
  IncludeResolver(const Root& root, const SourceTree& tree, TokenIndex& index);

  /// Fills in the unit's headers, repairs and use of LibTorch.
  void resolve(UnitPlan& unit);

  /// Whether a file is vendored or an amalgamated library, with no LibTorch in it.
  bool is_library(const std::string& path);

 private:
  struct Inclusion {
    const Include* include = nullptr;
    size_t file = 0;
  };
  /// `inclusions` says for each of `files` which of the others it includes.
  void find_active_headers(const std::deque<std::string>& files,
                           const std::vector<std::vector<Inclusion>>& inclusions, UnitPlan& unit);
  /// The real path of `spelling` in `folder`, or nothing.
  const std::string& look_in(const std::string& folder, const std::string& spelling);
  /// Searches as the compiler will. The path is empty for a header that is not the project's.
  std::optional<std::string> search(const Include& include, const std::string& includer,
                                    const UnitPlan& unit);
  std::string infer(const Include& include, const std::string& includer, UnitPlan& unit);
  [[nodiscard]] bool may_hold_project_code(const std::string& folder) const;

  const Root& root_;
  TokenIndex& index_;
  llvm::StringMap<std::vector<std::string>> by_lowercase_name_;
  llvm::StringMap<std::string> real_paths_;
};

}  // namespace trainlint::project
