#include "analyzer/driver/dependencies.h"

#include <llvm/Support/FileSystem.h>

#include <algorithm>

#include "analyzer/support/archive.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::driver {

uint64_t answer(Question question, const std::string& path, const UnsavedFiles& unsaved) {
  using llvm::sys::fs::file_type;
  if (question == Question::kText) {
    const FileContents contents = read_source(unsaved.empty() ? path : paths::real(path), unsaved);
    return contents.error.empty() ? text::hash(contents.text) : 0;
  }
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status)) {
    const bool is_unsaved = !unsaved.empty() && unsaved.contains(paths::join("/", path));
    return is_unsaved ? static_cast<uint64_t>(file_type::regular_file) : 0;
  }
  if (question == Question::kPresence) return static_cast<uint64_t>(status.type());
  return text::hash(archive::pack(status.getSize(), status.permissions(),
                                  status.getLastModificationTime().time_since_epoch().count()));
}

bool DependencyChecker::still_hold(const Dependencies& dependencies) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(dependencies, [&](const Dependency& dependency) {
    const auto [entry, is_new] =
        answers_.try_emplace(dependency.path + static_cast<char>(dependency.question));
    if (is_new) entry->second = answer(dependency.question, dependency.path, unsaved_);
    return entry->second == dependency.answer;
  });
}

}  // namespace trainlint::driver
