#pragma once

#include <llvm/ADT/StringMap.h>

#include <optional>
#include <string>
#include <vector>

#include "analyzer/project/source_tree.h"
#include "analyzer/project/token_index.h"
#include "analyzer/project/unit_plan.h"

namespace trainlint::project {

/// Follows a unit's includes through the project, adding the include folders that its flags lack.
class IncludeResolver {
 public:
  /// `own_code` lists folders that count as the user's even if they are named like vendored ones.
  IncludeResolver(std::string root, const SourceTree& tree, TokenIndex& index,
                  std::vector<std::string> own_code);

  /// Fills in the unit's headers, repairs and use of LibTorch.
  void resolve(UnitPlan& unit);

  /// Whether a file is vendored or an amalgamated library, with no LibTorch in it.
  bool is_library(const std::string& path);
  [[nodiscard]] bool is_vendored(const std::string& path) const;

 private:
  /// The real path of `spelling` in `folder`, or nothing.
  const std::string& look_in(const std::string& folder, const std::string& spelling);
  std::string search(const Include& include, const std::string& includer, const UnitPlan& unit);
  std::string infer(const Include& include, const std::string& includer, UnitPlan& unit);
  [[nodiscard]] bool may_hold_project_code(const std::string& folder) const;

  std::string root_;
  TokenIndex& index_;
  std::vector<std::string> own_code_;
  llvm::StringMap<std::vector<std::string>> by_lowercase_name_;
  llvm::StringMap<std::string> real_paths_;
};

}  // namespace trainlint::project
