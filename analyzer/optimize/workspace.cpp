#include "analyzer/optimize/workspace.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <optional>
#include <system_error>

#include "analyzer/optimize/merge.h"
#include "analyzer/support/error.h"
#include "analyzer/support/files.h"
#include "analyzer/support/paths.h"

namespace trainlint::optimize {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolder = ".trainlint-optimize";
constexpr const char* kJournal = "/journal";
// The journal has a folder for each edited file, with these three in it. The path is written last,
// and is relative, so that a copy of the project restores its own files.
constexpr const char* kOriginal = "/original";
constexpr const char* kWritten = "/written";
constexpr const char* kPath = "/path";

void make_folder(const std::string& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) throw Error("cannot make {}: {}", folder, error.message());
}

void remove_all(const std::string& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

void save(const std::string& path, const std::string& bytes) {
  if (const auto error = write_atomically(path, bytes, 0600)) {
    throw Error("cannot write {}: {}", path, *error);
  }
  // It must be on the disk before the source is overwritten.
  if (const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC); file >= 0) {
    fsync(file);
    close(file);
  }
}

std::optional<std::string> load(const std::string& path) {
  if (!paths::exists(path)) return std::nullopt;
  FileContents contents = read_bytes(path);
  if (!contents.error.empty()) throw Error("cannot read {}: {}", path, contents.error);
  return std::move(contents.text);
}

/// Returns whether it changed the file.
bool undo(const std::string& entry, const std::string& path) {
  const std::optional<std::string> original = load(entry + kOriginal);
  const std::optional<std::string> present = load(path);
  const std::string written = load(entry + kWritten).value_or("");
  if (!present || present == original) return false;
  if (!original) return present == written && unlink(path.c_str()) == 0;
  const std::optional<std::string> merged = take_back(*original, written, *present);
  if (!merged) {
    throw Error(
        "{} was edited in lines that held a trial, and is left as it is. Its earlier text is in "
        "{}{}. Take your edits over into that, copy it back, and run the build",
        path, entry, kOriginal);
  }
  if (merged == present) return false;
  fix::replace_file(path, *merged);
  return true;
}

}  // namespace

bool may_hold_a_trial(const std::string& path) {
  return llvm::any_of(paths::ancestors(path), [](const std::string& folder) {
    return paths::exists(paths::join(folder, kFolder) + kJournal);
  });
}

Workspace::Locks::~Locks() {
  for (const int descriptor : descriptors_) close(descriptor);
}

bool Workspace::Locks::take(const std::string& path, int flags, int kind) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC, 0600);
  if (descriptor < 0) return true;
  descriptors_.push_back(descriptor);
  return flock(descriptor, kind | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

Workspace::Workspace(const std::string& root)
    : root_(root), folder_(paths::join(root, kFolder)), journal_(folder_ + kJournal) {
  const auto refuse = [](const std::string& place) {
    throw Error("another 'trainlint optimize' is at work in {}; wait until it has finished", place);
  };
  for (const std::string& folder : paths::ancestors(root)) {
    if (!locks_.take(folder, O_RDONLY, folder == root ? LOCK_EX : LOCK_SH)) refuse(folder);
  }
  // A repository could bring a link of this name, to have files elsewhere removed.
  if (fs::is_symlink(folder_) || fs::is_symlink(journal_)) {
    throw Error("{} holds a symbolic link; remove it", folder_);
  }
  make_folder(folder_);
  // Network file systems lock only files.
  if (!locks_.take(folder_ + "/lock", O_RDWR | O_CREAT | O_NOFOLLOW, LOCK_EX)) refuse(root);
  save(folder_ + "/.gitignore", "*\n");
  recovered_ = restore();
}

Workspace::~Workspace() {
  if (!has_edits()) {
    remove_all(folder_);
    return;
  }
  for (const std::string& path : paths::entries(folder_, "build")) remove_all(path);
}

bool Workspace::has_edits() const { return paths::exists(journal_); }

void Workspace::edit(const fix::EditedFiles& files, const UnsavedFiles& texts) {
  for (const auto& [index, file] : llvm::enumerate(texts)) {
    const auto& [path, text] = file;
    if (!paths::is_within(path, root_))
      throw Error("cannot edit {}: it lies outside the project", path);
    if (const std::string obstacle = files.obstacle(path); !obstacle.empty()) {
      throw Error("cannot edit {}: {}", path, obstacle);
    }
    const std::string entry = fmt::format("{}/{}", journal_, index);
    make_folder(entry);
    if (const auto& original = files.original(path)) save(entry + kOriginal, *original);
    save(entry + kWritten, files.encoded(path, text));
    save(entry + kPath, paths::relative(path, root_));
  }
  files.write(texts);
}

std::vector<std::string> Workspace::restore() {
  std::vector<std::string> restored;
  std::string trouble;
  for (const std::string& entry : paths::entries(journal_)) {
    try {
      if (const std::optional<std::string> name = load(entry + kPath)) {
        const std::string path = paths::real(paths::join(root_, *name));
        if (!paths::is_within(path, root_)) {
          throw Error("{} names a file outside the project; remove that folder", entry);
        }
        if (undo(entry, path)) restored.push_back(path);
      }
      unlink((entry + kPath).c_str());
      remove_all(entry);
    } catch (const Error& error) {
      trouble += fmt::format("{}{}", trouble.empty() ? "" : "\n", error.what());
    }
  }
  if (!trouble.empty()) throw Error("{}", trouble);
  remove_all(journal_);
  return restored;
}

}  // namespace trainlint::optimize
