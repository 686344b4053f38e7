#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace trainlint::probe {

/// The private, temporary folder in which the collectors of one command leave their logs.
class Spool {
 public:
  /// Throws Error.
  Spool();
  ~Spool();
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }
  [[nodiscard]] std::vector<std::filesystem::path> logs() const;
  /// Some window has closed, and no process is still recording.
  [[nodiscard]] bool is_complete() const;
  [[nodiscard]] bool has_marker(std::string_view name) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace trainlint::probe
