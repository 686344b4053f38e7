#include "analyzer/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>

#include "analyzer/support/error.h"
#include "analyzer/support/staged_file.h"
#include "analyzer/support/text.h"

namespace trainlint {
namespace {

namespace fs = llvm::sys::fs;

FileContents decoded(FileContents file) {
  // Half of an ASCII character is zero in UTF-16.
  if (file.text.size() >= 2 && (file.text[0] == 0) != (file.text[1] == 0)) {
    return {.error = "it has zero bytes, like UTF-16 without a byte order mark; save it as UTF-8"};
  }
  file.text = text::decode(std::move(file.text));
  return file;
}

}  // namespace

FileContents read_bytes(const std::string& path, uint64_t limit) {
  fs::file_status status;
  if (const std::error_code error = fs::status(path, status)) return {.error = error.message()};
  if (!fs::is_regular_file(status)) return {.error = "not a regular file"};
  if (status.getSize() > limit) {
    return {.error = fmt::format("larger than the limit of {} MiB", limit / kMebibyte)};
  }
  // Not mapped: another process may cut the file short while it is read.
  const auto buffer = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                                  /*RequiresNullTerminator=*/true,
                                                  /*IsVolatile=*/true);
  if (!buffer) return {.error = buffer.getError().message()};
  return {.text = (*buffer)->getBuffer().str()};
}

FileContents read_source(const std::string& path, const UnsavedFiles& unsaved) {
  if (const auto entry = unsaved.find(path); entry != unsaved.end()) return {.text = entry->second};
  return decoded(read_bytes(path, kMaxSourceBytes));
}

std::string read_document(const std::string& path, std::string_view role) {
  const FileContents contents = decoded(read_bytes(path));
  if (!contents.error.empty()) throw Error("cannot read {} {}: {}", role, path, contents.error);
  return std::string(text::without_bom(contents.text));
}

std::optional<std::string> write_atomically(const std::string& path, std::string_view bytes,
                                            unsigned mode) {
  const std::error_code error = StagedFile(path, bytes, mode).commit();
  return error ? std::optional(error.message()) : std::nullopt;
}

}  // namespace trainlint
