#pragma once

#include <string>

namespace trainlint {

/// A file that needs no disk and ends with this process, however that ends.
class MemoryFile {
 public:
  MemoryFile();
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  /// The name by which this process and its children open it.
  [[nodiscard]] std::string path() const;
  /// The name for this process and its forks, which needs no right to look into another process.
  [[nodiscard]] std::string own_path() const;

 private:
  int descriptor_;
};

}  // namespace trainlint
