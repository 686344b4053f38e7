#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace trainlint::optimize {

/// Keeps a copy of each build's executable and libraries, and puts one at a time in its place. So
/// builds can be run in turn, by the user's own command and wherever it expects them.
class Binaries {
 public:
  using Build = size_t;
  static constexpr Build kOriginal = 0;

  /// Copies these files into `folder`, as the original. Throws Error, as do the other functions.
  Binaries(std::string folder, const std::vector<std::filesystem::path>& files);

  /// Whether any has been written since it was last kept or installed.
  [[nodiscard]] bool were_rebuilt() const;
  Build keep();
  void install(Build build);

 private:
  struct Copy {
    std::filesystem::path path;
    std::filesystem::file_time_type written;
  };
  using Copies = std::map<std::filesystem::path, Copy>;

  std::string folder_;
  std::vector<std::filesystem::path> files_;
  std::vector<Copies> builds_;
  Build installed_ = kOriginal;
};

}  // namespace trainlint::optimize
