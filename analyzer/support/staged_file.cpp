#include "analyzer/support/staged_file.h"

#include <fmt/format.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/raw_ostream.h>

#include <random>

namespace trainlint {
namespace fs = llvm::sys::fs;

StagedFile::StagedFile(std::string target, std::string_view bytes, unsigned mode)
    : target_(std::move(target)) {
  // LLVM's functions for unique names would also replace each '%' in the folder's path.
  std::random_device random;
  path_ = fmt::format("{}.trainlint-{:08x}{:08x}.tmp", target_.substr(0, target_.rfind('/') + 1),
                      random(), random());
  int descriptor = -1;
  error_ = fs::openFileForWrite(path_, descriptor, fs::CD_CreateNew, fs::OF_None, mode);
  if (error_) return;
  exists_ = true;
  llvm::raw_fd_ostream out(descriptor, /*shouldClose=*/true);
  out << bytes;
  out.close();
  error_ = out.error();
  out.clear_error();
}

StagedFile::~StagedFile() {
  if (exists_) std::ignore = fs::remove(path_);
}

std::error_code StagedFile::commit() {
  if (!error_) error_ = fs::rename(path_, target_);
  if (!error_) exists_ = false;
  return error_;
}

}  // namespace trainlint
