#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace trainlint {

/// The text of files that an editor has not saved, by real path.
using UnsavedFiles = std::map<std::string, std::string>;

inline constexpr uint64_t kMebibyte = uint64_t{1} << 20U;
inline constexpr uint64_t kMaxSourceBytes = 16 * kMebibyte;

struct FileContents {
  std::string text;
  std::string error;  ///< Why it could not be read; empty if it could.
};

/// The bytes of a regular file. Pipes and devices are refused, since reading them may never end.
FileContents read_bytes(const std::string& path, uint64_t limit = UINT64_MAX);
/// A source file's text as Clang is given it: unsaved if it is, and never in UTF-16.
FileContents read_source(const std::string& path, const UnsavedFiles& unsaved = {});
/// The text of a file that the user wrote, without a byte order mark. Throws Error, naming `role`.
std::string read_document(const std::string& path, std::string_view role);

/// Replaces the file in one step, so that no reader sees half of it. Returns why it could not.
std::optional<std::string> write_atomically(const std::string& path, std::string_view bytes,
                                            unsigned mode);

}  // namespace trainlint
