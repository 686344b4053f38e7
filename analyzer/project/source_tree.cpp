#include "analyzer/project/source_tree.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/FileSystem.h>

#include <algorithm>
#include <array>

#include "analyzer/project/git.h"
#include "analyzer/project/installation.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {
namespace fs = llvm::sys::fs;

// Letter case does not matter in these.
constexpr std::array kSourceEndings{".cpp", ".cc", ".cxx", ".c++", ".cu"};
constexpr std::array kHeaderEndings{".h",   ".hpp", ".hh",  ".hxx", ".h++",
                                    ".cuh", ".inl", ".ipp", ".tpp", ".tcc"};
// Modules, HIP, SYCL, Objective-C++ and rare spellings of C++.
constexpr std::array kUnknownSourceEndings{".cppm", ".ccm", ".cxxm", ".c++m", ".ixx", ".mpp",
                                           ".mxx",  ".hip", ".sycl", ".mm",   ".cp"};
constexpr std::array kScriptEndings{".cmake", ".mk", ".vcxproj", ".h.in", ".hpp.in"};
constexpr std::array kScriptNames{"CMakeLists.txt", "meson.build", "Makefile"};
/// In lower case it would be C.
constexpr const char* kCapitalSourceEnding = ".C";

bool is_unknown_source(llvm::StringRef path) {
  return llvm::any_of(kUnknownSourceEndings,
                      [&](const char* ending) { return path.ends_with_insensitive(ending); });
}

bool is_libtorch_copy(const std::string& folder) {
  return paths::exists(folder + "/include/ATen/ATen.h") || paths::exists(folder + "/ATen/ATen.h");
}

bool is_named_like_build_folder(const std::string& folder) {
  const llvm::StringRef name = paths::name(folder);
  return name == "build" || name == "_build" || name.starts_with("cmake-build-") ||
         name.starts_with("bazel-");
}

bool is_generated_or_installed(const std::string& folder) {
  const llvm::StringRef name = paths::name(folder);
  if (name.starts_with(".") || is_named_like_build_folder(folder) ||
      llvm::is_contained({"CMakeFiles", "node_modules", "site-packages"}, name)) {
    return true;
  }
  return is_build_folder(folder) || paths::exists(folder + "/pyvenv.cfg") ||
         paths::exists(folder + "/conda-meta") || paths::exists(Installation{folder}.worker());
}

class Walker {
 public:
  explicit Walker(const std::string& root) : root_(root) {
    for (const std::string& path : ignored_by_git(root)) ignored_.insert(path);
  }

  void add(const std::string& path, unsigned depth) {
    depth_left_ = depth;
    if (!paths::is_folder(path)) {
      add_file(path);
      return;
    }
    walk(path);
    // Links come last, so that a file which has a place of its own in the tree is found there.
    while (!links_.empty()) {
      const std::string link = links_.back();
      links_.pop_back();
      const std::string target = paths::real(link);
      if (paths::is_within(root_, target) || !paths::exists(link)) continue;
      if (paths::is_folder(target) && seen_.contains(target)) continue;
      if (!paths::is_within(target, root_)) tree_.links.push_back({link, target});
      if (!paths::is_folder(target)) tree_.file_links.push_back({link, target});
      visit(target, paths::is_folder(target));
    }
  }

  SourceTree finish() && {
    std::ranges::sort(tree_.code);
    std::ranges::sort(tree_.build_scripts);
    std::ranges::sort(tree_.unknown_sources);
    std::ranges::sort(tree_.libtorch_copies);
    return std::move(tree_);
  }

 private:
  void add_file(const std::string& path) {
    const FileRole role = role_of(path);
    if (is_unknown_source(path) && seen_.insert(path).second) tree_.unknown_sources.push_back(path);
    if (role == FileRole::kOther || !seen_.insert(path).second) return;
    (role == FileRole::kBuildScript ? tree_.build_scripts : tree_.code).push_back(path);
  }

  void visit(const std::string& path, bool is_folder) {
    if (is_folder && is_libtorch_copy(path)) {
      tree_.libtorch_copies.push_back(path);
    } else if (ignored_.contains(path)) {
      return;
    } else if (!is_folder) {
      if (!paths::name(path).starts_with('.')) add_file(path);
    } else if (depth_left_ > 0 && !is_generated_or_installed(path)) {
      --depth_left_;
      walk(path);
      ++depth_left_;
    } else if (is_named_like_build_folder(path) && !is_build_folder(path)) {
      tree_.presumed_build_folders.push_back(path);
    }
  }

  void walk(const std::string& folder) {
    if (!seen_.insert(folder).second) return;
    std::vector<fs::directory_entry> entries;
    std::error_code error;
    for (fs::directory_iterator entry(folder, error, /*follow_symlinks=*/false), end;
         !error && entry != end; entry.increment(error)) {
      entries.push_back(*entry);
    }
    if (error) tree_.unreadable_folders.push_back(folder);
    for (const fs::directory_entry& entry : entries) {
      const std::string& path = entry.path();
      if (entry.type() != fs::file_type::symlink_file) {
        visit(path, entry.type() == fs::file_type::directory_file);
      } else if (is_libtorch_copy(path)) {
        tree_.libtorch_copies.push_back(path);
      } else if (!ignored_.contains(path) &&
                 (paths::is_folder(path) ? !is_generated_or_installed(path)
                                         : role_of(path) != FileRole::kOther)) {
        links_.push_back(path);
      }
    }
  }

  const std::string& root_;
  SourceTree tree_;
  llvm::StringSet<> ignored_;
  llvm::StringSet<> seen_;
  std::vector<std::string> links_;
  unsigned depth_left_ = 0;
};

}  // namespace

FileRole role_of(std::string_view path) {
  const llvm::StringRef name = paths::name(path);
  const auto is_name = [&](const char* known) { return name.equals_insensitive(known); };
  const auto is_ending = [&](const char* ending) { return name.ends_with_insensitive(ending); };
  if (llvm::any_of(kSourceEndings, is_ending) || name.ends_with(kCapitalSourceEnding)) {
    return FileRole::kSource;
  }
  if (llvm::any_of(kHeaderEndings, is_ending)) return FileRole::kHeader;
  const bool is_script =
      llvm::any_of(kScriptNames, is_name) || llvm::any_of(kScriptEndings, is_ending);
  return is_script ? FileRole::kBuildScript : FileRole::kOther;
}

std::vector<std::string> globs_of_project_files() {
  std::vector<std::string> globs(kScriptNames.begin(), kScriptNames.end());
  const auto add = [&](const char* ending) { globs.push_back(std::string("*") + ending); };
  llvm::for_each(kSourceEndings, add);
  add(kCapitalSourceEnding);
  llvm::for_each(kHeaderEndings, add);
  llvm::for_each(kScriptEndings, add);
  return globs;
}

bool is_cuda_file(std::string_view path) { return path.ends_with(".cu") || path.ends_with(".cuh"); }

bool is_vendored(std::string_view path, std::string_view root) {
  if (!paths::is_within(path, root)) return false;
  const std::string folders = llvm::StringRef(paths::parent(path.substr(root.size()))).lower();
  return llvm::any_of(llvm::split(folders, '/'), [](llvm::StringRef folder) {
    return llvm::is_contained({"third_party", "third-party", "thirdparty", "3rdparty", "3rd_party",
                               "3rd-party", "external", "externals", "extern", "vendor", "vendored",
                               "deps", "_deps", "subprojects", "vcpkg_installed"},
                              folder);
  });
}

bool is_system_path(std::string_view path) {
  return paths::is_within_any(path, {"/usr/include", "/usr/local/include", "/usr/lib"});
}

SourceTree scan_tree(const std::string& root, const std::vector<std::string>& named,
                     unsigned depth) {
  Walker walker(root);
  for (const std::string& path : named) walker.add(path, kAnyDepth);
  walker.add(root, depth);
  return std::move(walker).finish();
}

bool is_build_folder(const std::string& folder) {
  const auto holds = [&](const char* entry) { return paths::exists(folder + "/" + entry); };
  return (holds("CMakeCache.txt") && !holds("CMakeLists.txt")) || holds("meson-private");
}

bool is_in_skipped_folder(const std::string& path, const std::string& root) {
  return llvm::any_of(paths::ancestors(path), [&](const std::string& folder) {
    return folder != root && paths::is_within(folder, root) && paths::is_folder(folder) &&
           is_generated_or_installed(folder);
  });
}

}  // namespace trainlint::project
