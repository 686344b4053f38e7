#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "runtime_probe/assessment/assessment.h"

// Access to the traces that tests/gpu/record_traces.py recorded on a GPU.
namespace trainlint::probe::test {

Trace recorded(std::string_view name);
/// The linter's findings for the examples as they were then.
Lint recorded_findings();

/// A finding on the one line of the trace's sources that holds `text`.
Finding finding_at(const Trace& trace, const std::string& rule, std::string_view text);
Lint lint_of(const std::vector<Finding>& findings);
Judgement judge(const Trace& trace, const Finding& finding);

/// An empty working directory while it lives, so that no source is found by accident.
class ScratchFolder {
 public:
  ScratchFolder();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

 private:
  std::filesystem::path previous_ = std::filesystem::current_path();
  std::filesystem::path folder_;
};

}  // namespace trainlint::probe::test
