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

 private:
  int descriptor_;
};

}  // namespace trainlint
