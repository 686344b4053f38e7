#include "analyzer/project/installation.h"

#include <llvm/Support/FileSystem.h>

#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {

Installation Installation::of_this_program() {
  return {paths::parent(paths::parent(llvm::sys::fs::getMainExecutable(nullptr, nullptr)))};
}

std::string Installation::build_identity() const {
  llvm::sys::fs::file_status status;
  if (const std::error_code error = llvm::sys::fs::status(worker(), status)) {
    throw Error("cannot find {}: {}; link to trainlint instead of copying it, or install it again",
                worker(), error.message());
  }
  return fmt::format("{} {} {}", worker(), status.getSize(),
                     status.getLastModificationTime().time_since_epoch().count());
}

}  // namespace trainlint::project
