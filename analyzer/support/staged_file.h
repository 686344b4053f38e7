#pragma once

#include <string>
#include <string_view>
#include <system_error>

namespace trainlint {

/// A finished file that waits beside the one it will replace. It is removed unless it is committed.
class StagedFile {
 public:
  /// The umask applies to `mode`.
  StagedFile(std::string target, std::string_view bytes, unsigned mode);
  ~StagedFile();
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  /// Why the bytes could not be written.
  [[nodiscard]] std::error_code error() const { return error_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& target() const { return target_; }
  /// Replaces the target in one step.
  [[nodiscard]] std::error_code commit();

 private:
  std::string target_;
  std::string path_;
  std::error_code error_;
  bool exists_ = false;
};

}  // namespace trainlint
