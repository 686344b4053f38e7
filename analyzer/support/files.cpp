#include "analyzer/support/files.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include "analyzer/support/error.h"
#include "analyzer/support/text.h"

namespace trainlint {
namespace fs = llvm::sys::fs;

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
  FileContents contents = read_bytes(path, kMaxSourceBytes);
  contents.text = text::decode(std::move(contents.text));
  return contents;
}

std::string read_document(const std::string& path, std::string_view role) {
  FileContents contents = read_bytes(path);
  if (!contents.error.empty()) throw Error("cannot read {} {}: {}", role, path, contents.error);
  return std::string(text::without_bom(text::decode(std::move(contents.text))));
}

std::optional<std::string> write_atomically(const std::string& path, std::string_view bytes,
                                            unsigned mode) {
  int descriptor = -1;
  llvm::SmallString<256> temporary;
  std::error_code error =
      fs::createUniqueFile(path + ".%%%%%%%%.tmp", descriptor, temporary, fs::OF_None, mode);
  if (error) return error.message();
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << bytes;
  out.close();
  error = out.has_error() ? out.error() : fs::rename(temporary, path);
  out.clear_error();
  if (!error) return std::nullopt;
  std::ignore = fs::remove(temporary);
  return error.message();
}

}  // namespace trainlint
