#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/report/fingerprint.h"
#include "analyzer/report/report.h"

namespace trainlint::report {

/// The findings that a project has accepted for now.
class Baseline {
 public:
  /// An empty baseline that belongs at `path`. Files in it are named from its folder.
  explicit Baseline(std::string path);
  /// These throw Error for anything but a baseline of a known version.
  static Baseline parse(std::string_view text, const std::string& path);
  static Baseline read(const std::string& path);

  /// Removes the accepted ones from `findings`, and returns how many that were.
  size_t filter(std::vector<Finding>& findings, const SourceLines& sources) const;

  /// Accepts the report's findings. Entries for files and rules that its run did not cover stay. So
  /// do those that it may have missed for code that it could not read, whose number is returned.
  size_t update(const Report& report);
  [[nodiscard]] std::string text() const;
  void write() const;

 private:
  [[nodiscard]] bool file_exists(const Identity& entry) const;

  std::string path_;
  std::string folder_;
  std::multiset<Identity> entries_;
};

}  // namespace trainlint::report
