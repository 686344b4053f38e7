#include "analyzer/support/paths.h"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <filesystem>

namespace trainlint::paths {

std::string join(std::string_view folder, std::string_view path) {
  llvm::SmallString<256> joined(path.starts_with('/') ? std::string_view() : folder);
  llvm::sys::path::append(joined, path);
  llvm::sys::path::remove_dots(joined, /*remove_dot_dot=*/true);
  return std::string(joined);
}

std::string real(const std::string& path) {
  llvm::SmallString<256> resolved;
  if (!llvm::sys::fs::real_path(path, resolved)) return std::string(resolved);
  const std::string folder = parent(path);
  return folder.empty() || folder == path ? path : join(real(folder), name(path));
}

std::string relative(const std::string& path, const std::string& folder) {
  return std::filesystem::path(path).lexically_relative(folder).string();
}

std::string parent(std::string_view path) { return llvm::sys::path::parent_path(path).str(); }
std::string_view name(std::string_view path) { return path.substr(path.rfind('/') + 1); }
std::string_view stem(std::string_view path) { return llvm::sys::path::stem(path); }

std::vector<std::string> ancestors(std::string folder) {
  std::vector<std::string> folders;
  for (; !folder.empty(); folder = parent(folder)) folders.push_back(folder);
  return folders;
}

std::string common_folder(std::string first, std::string_view second) {
  while (!first.empty() && !is_within(second, first)) first = parent(first);
  return first;
}

bool is_within(std::string_view path, std::string_view folder) {
  return !folder.empty() && path.starts_with(folder) &&
         (path.size() == folder.size() || folder == "/" || path[folder.size()] == '/');
}

bool is_within_any(std::string_view path, const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const auto& folder) { return is_within(path, folder); });
}

size_t shared_depth(std::string_view first, std::string_view second) {
  return std::count(first.begin(), std::ranges::mismatch(first, second).in1, '/');
}

bool exists(const std::string& path) { return llvm::sys::fs::exists(path); }
bool is_file(const std::string& path) { return llvm::sys::fs::is_regular_file(path); }
bool is_folder(const std::string& path) { return llvm::sys::fs::is_directory(path); }

std::vector<std::string> entries(const std::string& folder, std::string_view prefix) {
  std::vector<std::string> found;
  std::error_code error;
  for (llvm::sys::fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    if (name(entry->path()).starts_with(prefix)) found.push_back(entry->path());
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace trainlint::paths
