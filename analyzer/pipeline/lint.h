#pragma once

#include <functional>
#include <string>
#include <vector>

#include "analyzer/analysis/input.h"
#include "analyzer/driver/parser.h"
#include "analyzer/project/cache.h"
#include "analyzer/report/report.h"

namespace trainlint::pipeline {

struct Request {
  std::string working_folder;      ///< Absolute. Every other path may be relative to it.
  std::vector<std::string> paths;  ///< Their projects are analyzed; they select what is reported.
  /// Also reports in the headers that the selected sources read, as a compiler would.
  bool selects_included_headers = false;
  UnsavedFiles unsaved;

  std::vector<std::string> select;  ///< Rule names, globs or "all"; empty for the default.
  std::vector<std::string> ignore;
  std::string configuration;  ///< Empty for the nearest .trainlint.yaml.
  std::string database;
  std::string libtorch;
  std::vector<std::string> compiler_arguments;
  std::string baseline;
  bool use_baseline = true;  ///< If not, the configuration's is left out too.
  bool report_unused_nolint = false;
  /// A line to explain in Report::why.
  std::optional<analysis::SourceLine> why;

  project::CacheSettings cache;
  driver::ParseSettings parsing;
  /// If set, sees each unit before the rules run. It calls unpack_ir() if it needs the IR.
  std::function<void(driver::ParsedUnit&)> on_unit;
};

/// The one analysis behind every entry point. It keeps no state but the cache, so threads may call
/// it at once. Throws Error for a wrong request or a missing LibTorch.
report::Report lint(const Request& request);

}  // namespace trainlint::pipeline
