#pragma once

#include <map>
#include <string>
#include <string_view>

#include "runtime_probe/trace/trace.h"
#include "runtime_probe/verdicts/findings.h"

namespace trainlint::probe {

/// Pairs the linted files with those that the trace names, which may have lain at another path.
class SourceMap {
 public:
  /// Reads linted files, relative to the working directory, where they exist.
  SourceMap(const Trace& trace, const Lint& lint);

  /// Empty if no code of that file was seen to run.
  [[nodiscard]] std::string recorded_path(const std::string& linted) const;
  /// Returns `recorded` itself if that file was not linted.
  [[nodiscard]] std::string linted_path(const std::string& recorded) const;
  [[nodiscard]] bool was_edited(const std::string& linted) const;

 private:
  struct Match {
    std::string recorded;
    bool edited = false;
  };

  std::map<std::string, Match> matches_;
};

}  // namespace trainlint::probe
