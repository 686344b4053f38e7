#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace trainlint::project {

struct HiddenTraining {
  size_t offset = 0;      ///< Of the directive that starts the branch.
  std::string condition;  ///< As "#ifdef A", or "#ifndef A ... #else".
};

/// The branch that hides a backward() call. `code` starts at an #if, and the preprocessor skipped
/// it from `skipped_from` on. Nothing is hidden if the branches before that train too, if no macro
/// could switch the code on, as under "#if 0", or if the #if is an include guard.
std::optional<HiddenTraining> find_hidden_training(std::string_view code, size_t skipped_from);

}  // namespace trainlint::project
