#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/support/files.h"

namespace trainlint::project {

/// Tells from tokens alone whether a file can be compiled without LibTorch, whatever macros are
/// defined. It knows sources that the analysis never parses, such as those of another target.
class LibTorchUsers {
 public:
  /// `files` are the project's sources and headers. Both arguments must outlive it.
  LibTorchUsers(const std::vector<std::string>& files, const UnsavedFiles& unsaved);

  /// A source that may compile this place without LibTorch, or a header that nothing includes.
  /// Nothing if every build of the place needs LibTorch.
  std::optional<std::string> user_without_libtorch(const std::string& file, size_t offset);

 private:
  /// An #include, or a call into LibTorch, which has no spelling.
  struct Dependency {
    std::string spelling;
    size_t offset = 0;
    /// The #if branch that holds it. An include guard is none.
    size_t branch_begin = 0;
    size_t branch_end = std::string::npos;
  };
  using Place = std::pair<std::string, size_t>;

  static std::vector<Dependency> read_dependencies(std::string_view source);
  const std::vector<Dependency>& dependencies_of(const std::string& file);
  [[nodiscard]] std::vector<std::string> files_meant(const std::string& includer,
                                                     const std::string& spelling) const;
  const std::vector<Place>& includers_of(const std::string& file);
  bool needs_libtorch(const Place& place);

  const std::vector<std::string>& files_;
  const UnsavedFiles& unsaved_;
  std::multimap<std::string_view, const std::string*> by_name_;
  std::map<std::string, std::vector<Dependency>> dependencies_;
  std::map<std::string, std::vector<Place>> includers_;
  std::map<Place, bool> needs_libtorch_;
};

}  // namespace trainlint::project
