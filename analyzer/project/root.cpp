#include "analyzer/project/root.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/project/compilation_database.h"
#include "analyzer/project/git.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {

std::string find_configuration(const std::string& folder) {
  for (const std::string& ancestor : paths::ancestors(folder)) {
    std::string path = paths::join(ancestor, kConfigurationName);
    if (paths::exists(path)) return path;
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

/// The root has no folder where nothing marks one.
Root marked_root(const std::string& folder, const RootRequest& request) {
  Root root{.configuration = request.configuration, .database = request.database};
  if (root.configuration.empty()) root.configuration = find_configuration(folder);
  // Code in a build folder or a virtual environment is no part of the project around it.
  const auto owns = [&](const std::string& top) {
    return paths::is_within(folder, top) && !is_in_skipped_folder(folder, top);
  };
  const std::string configured = paths::parent(root.configuration);
  if (request.configuration.empty() && !owns(configured)) root.configuration.clear();
  const std::string work_tree = git_root(folder);
  if (owns(configured)) root.folder = configured;

  if (root.database.empty()) {
    const auto place = find_database(folder, work_tree);
    // Seen from inside a build folder, its database describes some other tree.
      if (place && owns(place->project_folder) && !is_build_folder(place->project_folder)) {
      root.database = place->path;
      if (root.folder.empty()) root.folder = place->project_folder;
    }
  } else if (root.folder.empty()) {
    root.folder = folder_of_sources(root.database, folder);
  }
  if (root.folder.empty() && owns(work_tree)) root.folder = work_tree;
  if (root.folder.empty() && owns(cmake_project(folder, request.working_folder))) {
    root.folder = cmake_project(folder, request.working_folder);
  }
  return root;
}

}  // namespace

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
