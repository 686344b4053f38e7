#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace trainlint::project {

enum class FileRole : unsigned char { kOther, kSource, kHeader, kBuildScript };
FileRole role_of(std::string_view path);
/// Globs for the names of all files that have a role.
std::vector<std::string> globs_of_project_files();
bool is_cuda_file(std::string_view path);

/// Whether a folder between `root` and the file is, by its name, one for other people's code.
bool is_vendored(std::string_view path, std::string_view root);
/// Whether a file is among the headers and libraries that are installed for the whole system.
bool is_system_path(std::string_view path);

inline constexpr unsigned kAnyDepth = 256;
/// How far below a folder that is not known to be a project the rest of a program is looked for.
inline constexpr unsigned kDepthBelowGuessedRoot = 2;

/// The files of a project, by real path and sorted.
struct SourceTree {
  std::vector<std::string> code;  ///< Sources and headers.
  std::vector<std::string> build_scripts;
  std::vector<std::string> unknown_sources;  ///< C++ of a kind that is not analyzed, such as HIP.
  std::vector<std::string> libtorch_copies;
  std::vector<std::string> unreadable_folders;
  /// Passed by for their names, though neither git nor a build system marks them.
  std::vector<std::string> presumed_build_folders;
  struct Link {
    std::string path;
    std::string target;
  };
  std::vector<Link> links;       ///< Symbolic links to files and folders outside the scanned ones.
  std::vector<Link> file_links;  ///< Those to files, wherever they lead.
};

/// Lists `root` without build folders, hidden folders, what git ignores and copies of LibTorch.
/// Each of `named` is listed even if it is one of those. `depth` limits the levels under `root`.
SourceTree scan_tree(const std::string& root, const std::vector<std::string>& named,
                     unsigned depth = kAnyDepth);

/// Whether CMake or Meson made the folder, apart from the sources.
bool is_build_folder(const std::string& folder);

/// Whether scanning `root` would pass `path` by because of a folder that holds it.
bool is_in_skipped_folder(const std::string& path, const std::string& root);

}  // namespace trainlint::project
