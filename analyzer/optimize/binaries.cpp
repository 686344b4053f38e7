#include "analyzer/optimize/binaries.h"

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <unistd.h>

#include <system_error>
#include <utility>

#include "analyzer/support/error.h"

namespace trainlint::optimize {
namespace {

namespace fs = std::filesystem;

/// The earliest time for a file that is missing.
fs::file_time_type time_written(const fs::path& file) {
  std::error_code ignored;
  return fs::last_write_time(file, ignored);
}

/// No build of the user's writes there, and a conda prefix holds hundreds of megabytes.
bool is_beside_libtorch(const fs::path& file) {
  return file.filename().native().starts_with("lib") &&
         fs::exists(file.parent_path() / "libc10.so");
}

void copy(const fs::path& from, const fs::path& to) {
  std::error_code error;
  fs::create_directories(to.parent_path(), error);
  if (!fs::copy_file(from, to, fs::copy_options::overwrite_existing, error)) {
    throw Error("cannot copy {} to {}: {}", from.native(), to.native(), error.message());
  }
}

}  // namespace

Binaries::Binaries(std::string folder, const std::vector<fs::path>& files)
    : folder_(std::move(folder)) {
  for (const fs::path& file : files) {
    std::error_code error;
    const fs::path real = fs::canonical(file, error);
    if (!error && !llvm::is_contained(files_, real) && !is_beside_libtorch(real) &&
        access(real.parent_path().c_str(), W_OK) == 0) {
      files_.push_back(real);
    }
  }
  keep();
}

bool Binaries::were_rebuilt() const {
  return llvm::any_of(builds_[installed_], [](const auto& entry) {
    return time_written(entry.first) != entry.second.written;
  });
}

Binaries::Build Binaries::keep() {
  Copies copies = builds_.empty() ? Copies() : builds_[installed_];
  for (const auto& [index, file] : llvm::enumerate(files_)) {
    Copy& kept = copies[file];
    if (!kept.path.empty() && kept.written == time_written(file)) continue;
    kept = {fmt::format("{}/build-{}/{}", folder_, builds_.size(), index), time_written(file)};
    optimize::copy(file, kept.path);
  }
  builds_.push_back(std::move(copies));
  return installed_ = builds_.size() - 1;
}

void Binaries::install(Build build) {
  for (const auto& [file, kept] : builds_.at(build)) {
    if (time_written(file) == kept.written) continue;
    const fs::path staged = file.native() + ".trainlint-tmp";
    optimize::copy(kept.path, staged);
    // With its own time it is older than the restored sources, so no build takes it for fresh.
    std::error_code error;
    fs::last_write_time(staged, kept.written, error);
    if (!error) fs::rename(staged, file, error);
    if (error) throw Error("cannot replace {}: {}", file.native(), error.message());
  }
  installed_ = build;
}

}  // namespace trainlint::optimize
