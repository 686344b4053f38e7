#pragma once

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/FileSystem.h>

#include <fstream>
#include <string>
#include <tuple>

#include "analyzer/support/paths.h"

namespace trainlint::optimize::test {

/// A temporary folder.
class Scratch {
 public:
  Scratch() {
    llvm::SmallString<128> folder;
    std::ignore = llvm::sys::fs::createUniqueDirectory("trainlint-optimize", folder);
    folder_ = paths::real(std::string(folder));
  }
  ~Scratch() { std::ignore = llvm::sys::fs::remove_directories(folder_); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::string& folder() const { return folder_; }
  /// Returns its path.
  std::string write(const std::string& name, const std::string& text) {
    std::string path = paths::join(folder_, name);
    std::ofstream(path) << text;
    return path;
  }

 private:
  std::string folder_;
};

}  // namespace trainlint::optimize::test
