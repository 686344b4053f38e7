#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace trainlint::probe {

/// Nothing if `path` is not a readable file.
std::optional<std::string> try_read_file(const std::filesystem::path& path);
/// Throws Error, calling the file `what`.
std::string read_file(const std::filesystem::path& path, std::string_view what);
/// Replaces the file whole or not at all. Throws Error.
void write_file(const std::filesystem::path& path, std::string_view content);

}  // namespace trainlint::probe
