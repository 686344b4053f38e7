#pragma once

#include <llvm/Support/GlobPattern.h>

#include <memory>
#include <string>
#include <vector>

namespace trainlint::project {

/// Globs for paths under a folder, read as in .gitignore: one that matches a folder matches all in
/// it, one without a slash matches at any depth, and "**" spans folders.
class PathPatterns {
 public:
  PathPatterns() = default;
  explicit PathPatterns(std::string folder) : folder_(std::move(folder)) {}

  /// Throws Error for a malformed glob.
  void add(std::string pattern);
  [[nodiscard]] bool match(const std::string& path) const;

 private:
  struct Part {
    std::shared_ptr<const std::string> text;  ///< The glob points into it.
    llvm::GlobPattern glob;
  };
  std::string folder_;
  std::vector<std::vector<Part>> patterns_;
};

}  // namespace trainlint::project
