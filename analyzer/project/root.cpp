#include "analyzer/project/root.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/project/compilation_database.h"
#include "analyzer/project/git.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/subprocess.h"

namespace trainlint::project {
namespace {

std::string find_configuration(const std::string& folder) {
  for (const std::string& ancestor : paths::ancestors(folder)) {
    for (const char* name : kConfigurationNames) {
      std::string path = paths::join(ancestor, name);
      if (paths::exists(path)) return path;
    }
  }
  return {};
}

/// The folder of the database's sources. Those outside the work tree, such as fetched ones, and
/// those that share no more than a top-level folder with `folder` do not widen it.
std::string folder_of_sources(const std::string& database, std::string folder) {
  const std::string work_tree = git_root(folder);
  for (const auto& [source, command] : read_database(database).commands) {
    const std::string wider = paths::common_folder(folder, source);
    const bool is_near =
        work_tree.empty() ? paths::ancestors(wider).size() > 2 : paths::is_within(wider, work_tree);
    if (is_near) folder = wider;
  }
  return folder;
}

/// The outermost CMake project between the working folder and `folder`.
std::string cmake_project(const std::string& folder, const std::string& working_folder) {
  std::string outermost;
  for (const std::string& ancestor : paths::ancestors(folder)) {
    if (!paths::is_within(ancestor, working_folder)) break;
    if (paths::exists(ancestor + "/CMakeLists.txt")) outermost = ancestor;
  }
  return outermost;
}

/// Whether a database that was found is that of `folder`'s project. One in /tmp/build is not, and
/// neither is that of a build folder that holds `folder`.
bool is_own_database(const DatabasePlace& place, const std::string& folder,
                     const std::string& working_folder) {
  const std::string& top = place.project_folder;
  return !is_build_folder(top) && !is_in_skipped_folder(folder, top) &&
         (top == folder || paths::is_within(top, working_folder) || git_root(top) == top ||
          llvm::any_of(paths::entries(top), [](const std::string& path) {
            return role_of(path) == FileRole::kBuildScript;
          }));
}

/// The root has no folder where nothing marks one.
Root marked_root(const std::string& folder, const RootRequest& request) {
  Root root{.configuration = request.configuration, .database = request.database};
  if (root.configuration.empty()) {
    root.configuration = find_configuration(folder);
    // Code in a build folder or a virtual environment is no part of the project around it.
    const std::string top = paths::parent(root.configuration);
    if (top != environment_variable("HOME") && is_in_skipped_folder(folder, top)) {
      root.configuration.clear();
    }
  }
  // A home folder may hold a configuration or be a work tree, but is too large for a project.
  const auto consider = [&](const std::string& top) {
    if (root.folder.empty() && paths::is_within(folder, top) &&
        !is_in_skipped_folder(folder, top) && top != environment_variable("HOME")) {
      root.folder = top;
    }
  };
  const std::string work_tree = git_root(folder);
  consider(paths::parent(root.configuration));
  if (!root.database.empty()) {
    if (root.folder.empty()) consider(folder_of_sources(root.database, folder));
  } else if (const auto place = find_database(folder, work_tree);
             place && is_own_database(*place, folder, request.working_folder)) {
    root.database = place->path;
    consider(place->project_folder);
  }
  consider(work_tree);
  consider(cmake_project(folder, request.working_folder));
  return root;
}

}  // namespace

bool Root::is_third_party(const std::string& path) const {
  return is_vendored(path, folder) && llvm::none_of(selected, [&](const std::string& named) {
           return paths::is_within(path, named) && !is_vendored(path, named);
         });
}

std::vector<Root> find_roots(const RootRequest& request) {
  std::map<std::string, Root> by_folder;
  std::vector<Root> roots;
  for (const std::string& path : request.paths) {
    const std::string folder = paths::is_folder(path) ? path : paths::parent(path);
    const auto [entry, is_new] = by_folder.try_emplace(folder);
    if (is_new) entry->second = marked_root(folder, request);
    Root root = entry->second;
    root.is_guessed = root.folder.empty();
    if (root.is_guessed) root.folder = folder;
    // Unmarked paths under the working folder are taken for one project.
    const auto same = std::ranges::find_if(roots, [&](const Root& other) {
      return other.folder == root.folder ||
             (other.is_guessed && root.is_guessed &&
              paths::is_within(paths::common_folder(other.folder, folder), request.working_folder));
    });
    Root& home = same != roots.end() ? *same : roots.emplace_back(root);
    home.folder = paths::common_folder(home.folder, root.folder);
    home.selected.push_back(path);
  }
  return roots;
}

}  // namespace trainlint::project
