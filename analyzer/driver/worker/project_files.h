#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>

#include <string>
#include <string_view>

#include "analyzer/driver/protocol.h"

namespace trainlint::driver {

/// Tells the user's files from library files, under whichever name Clang reached them.
class ProjectFiles {
 public:
  explicit ProjectFiles(const Job& job);
  bool contains(std::string_view path) { return look_up(path).is_project; }
  const std::string& real_path(std::string_view path) { return look_up(path).real_path; }

 private:
  struct File {
    std::string real_path;
    bool is_project = false;
  };
  const File& look_up(std::string_view path);

  const Job& job_;
  llvm::StringSet<> own_;
  llvm::StringSet<> foreign_;
  llvm::StringMap<File> files_;
};

}  // namespace trainlint::driver
