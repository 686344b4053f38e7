#pragma once

#include <map>
#include <string>
#include <vector>

#include "analyzer/report/report.h"

namespace trainlint::report {

/// Names fixes, as in "sync-in-step:3fa94c01d2e7". An id depends on the file's place in its project
/// and on the code of its line. It outlives moved lines, new indentation and other findings.
class FixIds {
 public:
  /// The report must outlive this.
  explicit FixIds(const Report& report) : report_(report) {}

  [[nodiscard]] std::string of(const std::string& rule, const SourcePosition& at) const;

 private:
  [[nodiscard]] unsigned equal_lines_before(const SourcePosition& at) const;

  const Report& report_;
  struct Repeats {
    std::vector<unsigned> by_line;
    std::map<std::string, unsigned> by_code;
  };
  mutable std::map<std::string, Repeats> repeats_;
};

}  // namespace trainlint::report
