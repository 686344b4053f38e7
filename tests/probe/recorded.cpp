#include "tests/probe/recorded.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <cstdlib>
#include <stdexcept>

#include "runtime_probe/files.h"
#include "runtime_probe/text.h"
#include "runtime_probe/trace/trace_file.h"

namespace trainlint::probe::test {

namespace fs = std::filesystem;

Trace recorded(std::string_view name) {
  const fs::path path = fmt::format("{}/{}.trace", TRACES_FOLDER, name);
  return read_traces({&path, 1});
}

Lint recorded_findings() {
  return parse_lint(read_file(TRACES_FOLDER "/findings.json", "findings"), "findings.json");
}

Finding finding_at(const Trace& trace, const std::string& rule, std::string_view text) {
  std::vector<Finding> found;
  for (const auto& [file, source] : trace.sources) {
    uint32_t number = 0;
    for (const std::string_view line : split_lines(source)) {
      ++number;
      if (line.find(text) != std::string_view::npos) {
        found.push_back({rule, "warning", file, number, 1, "message", "help", std::string(line)});
      }
    }
  }
  if (found.size() != 1) {
    throw std::logic_error(fmt::format("{} lines hold '{}'", found.size(), text));
  }
  return found.front();
}

Lint lint_of(const std::vector<Finding>& findings) {
  using Json = nlohmann::json;
  Json entries = Json::array();
  for (const Finding& finding : findings) {
    Json sites = Json::array();
    for (const auto& [role, file, line, end_line] : finding.sites) {
      sites.push_back({{"role", role}, {"file", file}, {"line", line}, {"end_line", end_line}});
    }
    entries.push_back({{"rule", finding.rule},
                       {"level", finding.level},
                       {"file", finding.file},
                       {"line", finding.line},
                       {"message", finding.message},
                       {"help", finding.help},
                       {"source", finding.source},
                       {"sites", sites}});
  }
  return parse_lint(Json{{"version", 1}, {"findings", entries}}.dump(), "findings");
}

Judgement judge(const Trace& trace, const Finding& finding) {
  return assess(trace, lint_of({finding})).judgements.front();
}

ScratchFolder::ScratchFolder() {
  std::string pattern = fs::temp_directory_path() / "probe-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw std::runtime_error("cannot make a temporary folder");
  }
  folder_ = pattern;
  fs::current_path(folder_);
}

ScratchFolder::~ScratchFolder() {
  fs::current_path(previous_);
  fs::remove_all(folder_);
}

}  // namespace trainlint::probe::test
