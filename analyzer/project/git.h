#pragma once

#include <string>
#include <vector>

namespace trainlint::project {

/// The top of the work tree that holds `folder`; empty if there is none.
std::string git_root(const std::string& folder);

/// The untracked files and folders under `folder` that git ignores. Empty without git.
std::vector<std::string> ignored_by_git(const std::string& folder);

}  // namespace trainlint::project
