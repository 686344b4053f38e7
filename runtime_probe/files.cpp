#include "runtime_probe/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <sstream>
#include <system_error>

#include "runtime_probe/error.h"

namespace trainlint::probe {

namespace fs = std::filesystem;

std::optional<std::string> try_read_file(const fs::path& path) {
  if (std::error_code ignored; fs::is_directory(path, ignored)) {
    errno = EISDIR;
    return std::nullopt;
  }
  const std::ifstream file(path, std::ios::binary);
  if (!file) {
    return std::nullopt;
  }
  std::ostringstream content;
  content << file.rdbuf();
  return std::move(content).str();
}

std::string read_file(const fs::path& path, std::string_view what) {
  std::optional<std::string> content = try_read_file(path);
  if (!content) {
    throw Error(fmt::format("cannot read the {} '{}': {}", what, path.native(),
                            std::generic_category().message(errno)));
  }
  return std::move(*content);
}

void write_file(const fs::path& path, std::string_view content) {
  std::error_code error;
  // Renaming over a device or a link would replace it.
  const fs::file_status status = fs::symlink_status(path, error);
  const bool in_place = fs::exists(status) && !fs::is_regular_file(status);
  const fs::path draft = in_place ? path.native() : fmt::format("{}.{}~", path.native(), getpid());
  std::ofstream file(draft, std::ios::binary);
  file << content;
  file.close();
  error.assign(file ? 0 : errno, std::generic_category());
  if (!error && !in_place) {
    fs::rename(draft, path, error);
  }
  if (error) {
    if (std::error_code ignored; !in_place) {
      fs::remove(draft, ignored);
    }
    throw Error(fmt::format("cannot write '{}': {}", path.native(), error.message()));
  }
}

}  // namespace trainlint::probe
