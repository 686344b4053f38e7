#include "analyzer/fix/projects.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/project/libtorch.h"
#include "analyzer/support/paths.h"

namespace trainlint::fix {

Projects::Projects(const pipeline::Request& request) {
  const auto resolved = [&](const std::string& path) {
    if (path.empty()) return path;
    return paths::real(path.starts_with('/') ? path : request.working_folder + "/" + path);
  };
  request_ = {.working_folder = paths::real(request.working_folder),
              .configuration = resolved(request.configuration),
              .database = resolved(request.database)};
  for (const std::string& path : request.paths) {
    const std::string& target = request_.paths.emplace_back(resolved(path));
    const std::string link = paths::join(
        paths::real(paths::parent(paths::join(request.working_folder, path))), paths::name(path));
    if (link != target && paths::is_file(target)) named_links_.push_back({link, target});
  }
}

const std::vector<Project>& Projects::all() {
  if (all_) return *all_;
  all_.emplace();
  std::erase_if(request_.paths, [](const std::string& path) {
    return project::is_part_of_libtorch(path) || project::libtorch_in(path);
  });
  for (const project::Root& root : project::find_roots(request_)) {
    const unsigned depth = root.is_guessed ? project::kDepthBelowGuessedRoot : project::kAnyDepth;
    all_->push_back({root, project::scan_tree(root.folder, root.selected, depth)});
    llvm::append_range(all_->back().tree.file_links, named_links_);
  }
  return *all_;
}

}  // namespace trainlint::fix
