#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// Paths are absolute strings without dots or a trailing slash, unless a function says otherwise.
namespace trainlint::paths {

/// `path` as seen from `folder`, with "." and ".." removed by text alone.
std::string join(std::string_view folder, std::string_view path);
/// With symbolic links resolved, as far as the path exists.
std::string real(const std::string& path);
std::string relative(const std::string& path, const std::string& folder);

std::string parent(std::string_view path);
std::string_view name(std::string_view path);
std::string_view stem(std::string_view path);
/// `folder` and each folder above it, nearest first.
std::vector<std::string> ancestors(std::string folder);
std::string common_folder(std::string first, std::string_view second);

/// Whether `path` is `folder` or lies under it.
bool is_within(std::string_view path, std::string_view folder);
bool is_within_any(std::string_view path, const std::vector<std::string>& folders);
/// How many folders the two paths share; the more, the nearer they are.
size_t shared_depth(std::string_view first, std::string_view second);

bool exists(const std::string& path);
bool is_file(const std::string& path);
bool is_folder(const std::string& path);
/// The sorted entries of `folder` whose names start with `prefix`.
std::vector<std::string> entries(const std::string& folder, std::string_view prefix = {});

}  // namespace trainlint::paths
