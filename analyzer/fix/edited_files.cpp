#include "analyzer/fix/edited_files.h"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Signals.h>
#include <unistd.h>

#include <list>

#include "analyzer/fix/unified_diff.h"
#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/staged_file.h"
#include "analyzer/support/text.h"

namespace trainlint::fix {
namespace {

namespace fs = llvm::sys::fs;

std::optional<std::string> bytes_of(const std::string& path) {
  return paths::exists(path) ? std::optional(read_bytes(path).text) : std::nullopt;
}

/// `model` starts with a byte order mark.
std::string utf16_like(std::string_view model, const std::string& text) {
  const bool is_big_endian = model[0] == '\xFE';
  llvm::SmallVector<llvm::UTF16> units;
  llvm::convertUTF8ToUTF16String(text, units);
  std::string bytes(model.substr(0, 2));
  for (const llvm::UTF16 unit : units) {
    const auto high = static_cast<char>(unit >> 8U);
    const auto low = static_cast<char>(unit);
    bytes += {is_big_endian ? high : low, is_big_endian ? low : high};
  }
  return bytes;
}

void require_written(std::error_code error, const std::string& path) {
  if (error) throw Error("cannot write {}: {}", path, error.message());
}

/// Replaces files only once all of them are ready, in the order in which they were added.
class Replacement {
 public:
  /// The file keeps its mode and, as far as allowed, its owner. A new one gets its folder's owner.
  void add(const std::string& path, const std::string& bytes) {
    fs::file_status old;
    const bool is_new = static_cast<bool>(fs::status(path, old));
    const StagedFile& file =
        files_.emplace_back(path, bytes, is_new ? fs::all_read | fs::all_write : fs::owner_write);
    require_written(file.error(), path);
    llvm::sys::RemoveFileOnSignal(file.path());
    if (!is_new || !fs::status(paths::parent(path), old)) {
      std::ignore = lchown(file.path().c_str(), old.getUser(), old.getGroup());
    }
    if (!is_new) require_written(fs::setPermissions(file.path(), old.permissions()), path);
  }

  void commit() {
    for (StagedFile& file : files_) require_written(file.commit(), file.target());
  }

 private:
  std::list<StagedFile> files_;
};

}  // namespace

void replace_file(const std::string& path, const std::string& bytes) {
  Replacement replacement;
  replacement.add(path, bytes);
  replacement.commit();
}

bool EditedFiles::remember(const std::string& path) {
  return !originals_.contains(path) && originals_.emplace(path, bytes_of(path)).second;
}

std::string EditedFiles::encoded(const std::string& path, const std::string& text) const {
  const std::optional<std::string>& bytes = original(path);
  return bytes && text::decode(*bytes) != *bytes ? utf16_like(*bytes, text) : text;
}

std::string EditedFiles::first_changed() const {
  for (const auto& [path, bytes] : originals_) {
    if (bytes_of(path) != bytes) return path;
  }
  return {};
}

std::string EditedFiles::obstacle(const std::string& path) const {
  const std::optional<std::string>& bytes = original(path);
  if (bytes_of(path) != bytes) return "it changed meanwhile";
  // Root may write anything, but should not.
  fs::file_status status;
  const bool is_protected =
      !fs::status(path, status) && (status.permissions() & fs::all_write) == fs::no_perms;
  if (bytes && (is_protected || !fs::can_write(path))) return "it is read-only";
  return fs::can_write(paths::parent(path)) ? "" : "its folder is read-only";
}

Diff EditedFiles::diff(const UnsavedFiles& texts, std::string folder) const {
  // Neither patch nor git takes a name with "..".
  for (const auto& [path, text] : texts) folder = paths::common_folder(folder, path);
  Diff diff{.folder = folder};
  for (const auto& [path, text] : texts) {
    diff.text += unified_diff(paths::relative(path, folder), original(path), encoded(path, text));
  }
  return diff;
}

void EditedFiles::write(const UnsavedFiles& texts) const {
  Replacement replacement;
  // New headers come first, so that no file ever includes one that is missing.
  for (const bool is_new : {true, false}) {
    for (const auto& [path, text] : texts) {
      if (original(path).has_value() != is_new) replacement.add(path, encoded(path, text));
    }
  }
  replacement.commit();
}

}  // namespace trainlint::fix
