#pragma once

#include <array>
#include <string>
#include <vector>

namespace trainlint::project {

inline constexpr std::array kConfigurationNames{".trainlint.yaml", ".trainlint.yml"};

/// A project, and the part of it that the user asked about.
struct Root {
  std::string folder;
  std::vector<std::string> selected;
  std::string configuration;  ///< The file; empty without one.
  std::string database;       ///< The file or its folder; empty without one.
  /// Nothing marks the folder as a project: it merely holds a file that was named.
  bool is_guessed = false;

  /// Whether a file is in a folder for other people's code, and the user did not name that folder.
  [[nodiscard]] bool is_third_party(const std::string& path) const;
};

struct RootRequest {
  std::vector<std::string> paths;  ///< Real.
  std::string working_folder;
  std::string configuration;  ///< Named by the user, or empty.
  std::string database;       ///< Named by the user, or empty.
};

/// Groups paths by project. Its root is the folder of the configuration, else of the compilation
/// database's sources, else of git, else of the outermost CMake project, else the path itself.
std::vector<Root> find_roots(const RootRequest& request);

}  // namespace trainlint::project
