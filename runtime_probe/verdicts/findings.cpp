#include "runtime_probe/verdicts/findings.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <set>

#include "runtime_probe/error.h"

namespace trainlint::probe {
namespace {

using Json = nlohmann::json;

constexpr int kLintVersion = 1;

Finding finding_from(const Json& json) {
  Finding finding{.rule = json.at("rule"),
                  .level = json.value("level", "warning"),
                  .file = json.at("file"),
                  .line = json.at("line"),
                  .column = json.value("column", 1U),
                  .message = json.value("message", ""),
                  .help = json.value("help", ""),
                  .source = json.value("source", "")};
  for (const Json& note : json.value("notes", Json::array())) {
    finding.notes.push_back({note.at("file"), note.at("line"), note.value("message", "")});
  }
  for (const Json& site : json.value("sites", Json::array())) {
    const uint32_t line = site.at("line");
    finding.sites.push_back(
        {site.at("role"), site.at("file"), line, std::max(line, site.value("end_line", line))});
  }
  return finding;
}

}  // namespace

const Site* Finding::site(std::string_view role) const {
  const auto found = std::ranges::find(sites, role, &Site::role);
  return found != sites.end() ? &*found : nullptr;
}

Lint parse_lint(std::string json, std::string_view file_name) {
  Lint lint;
  std::set<std::string> files;
  try {
    const Json root = Json::parse(json);
    const auto findings = root.at("findings").get<std::vector<Json>>();
    if (const int version = root.at("version"); version != kLintVersion) {
      throw Error(fmt::format(
          "'{}' holds findings of version {}, and this program reads version {}; use the same "
          "release of trainlint for both",
          file_name, version, kLintVersion));
    }
    for (const Json& entry : findings) {
      const Finding& finding = lint.findings.emplace_back(finding_from(entry));
      files.insert(finding.file);
      for (const Site& site : finding.sites) {
        files.insert(site.file);
      }
    }
    for (const Json& entry : root.value("files", Json::array())) {
      files.insert(entry.at("file").get<std::string>());
    }
  } catch (const Json::exception& error) {
    throw Error(fmt::format("'{}' is not the output of 'trainlint --format=json' ({})", file_name,
                            error.what()));
  }
  lint.files.assign(files.begin(), files.end());
  lint.json = std::move(json);
  return lint;
}

}  // namespace trainlint::probe
