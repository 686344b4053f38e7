#include "analyzer/driver/worker/project_files.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/project/source_tree.h"
#include "analyzer/support/paths.h"

namespace trainlint::driver {

ProjectFiles::ProjectFiles(const Job& job) : job_(job) {
  own_.insert(job.unit.path);
  own_.insert_range(job.unit.headers);
  foreign_.insert_range(job.unit.library_headers);
  foreign_.insert(paths::real(job.precompiled_header));  // The cache may be inside the project.
}

const ProjectFiles::File& ProjectFiles::look_up(std::string_view path) {
  const auto [entry, is_new] = files_.try_emplace(path);
  File& file = entry->second;
  if (!is_new || !path.starts_with('/')) return file;
  file.real_path = paths::real(std::string(path));
  const std::string& real = file.real_path;
  // The plan lists what tokens show. This covers the rest, such as "#include MACRO".
  const auto is_unlisted_own = [&] {
    const auto is_library_folder = [&](const std::string& argument) {
      return paths::is_within(path, argument);
    };
    return paths::is_within(real, job_.root) && !foreign_.contains(real) &&
           llvm::none_of(job_.library_arguments, is_library_folder) &&
           !paths::is_within(real, job_.unit.libtorch) && !project::is_vendored(real, job_.root) &&
           !project::is_in_skipped_folder(real, job_.root) && !project::is_system_path(real);
  };
  file.is_project = own_.contains(real) || is_unlisted_own();
  return file;
}

}  // namespace trainlint::driver
