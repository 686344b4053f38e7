#include "analyzer/cli/idle_options.h"

#include <fmt/format.h>

namespace trainlint::cli {
namespace {

/// The words that end "has no effect"; empty for an option that has one.
std::string_view why_idle(std::string_view name, const Options& options) {
  if (name == "--color") return {};
  switch (options.command) {
    case Command::kRules:
      if (name != "--format") return "on 'rules'";
      return options.format == "text" || options.format == "json"
                 ? ""
                 : "on 'rules' unless it is text or json";
    case Command::kExplain:
      return "on 'explain'";
    case Command::kLint:
    case Command::kConfirm:
      if (name == "--unsafe-fixes" && !options.fix && !options.diff)
        return "without --fix or --diff";
      return name == "--baseline" && !options.new_baseline.empty() ? "with --write-baseline" : "";
    default:
      return {};
  }
}

}  // namespace

std::vector<std::string> notices_on_idle_options(const Options& options) {
  std::vector<std::string> notices;
  for (const std::string_view name : options.given) {
    const std::string_view why = why_idle(name, options);
    if (!why.empty()) notices.push_back(fmt::format("{} has no effect {}", name, why));
  }
  return notices;
}

}  // namespace trainlint::cli
