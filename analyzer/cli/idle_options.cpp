#include "analyzer/cli/idle_options.h"

#include <fmt/format.h>

namespace trainlint::cli {
namespace {

/// The words that end "has no effect"; empty for an option that has one.
std::string_view why_idle(std::string_view name, const Options& options) {
  if (name == "--format" && options.command == Command::kRules) {
    const bool is_known = options.format == "text" || options.format == "json";
    return is_known ? "" : "on 'rules' unless it is text or json";
  }
  if (name == "--unsafe-fixes" && !options.fix && !options.diff) return "without --fix or --diff";
  return name == "--baseline" && !options.new_baseline.empty() ? "with --write-baseline" : "";
}

}  // namespace

std::vector<std::string> notices_on_idle_options(const Options& options) {
  std::vector<std::string> notices;
  if (options.command == Command::kGenerate) return notices;
  for (const std::string_view name : options.applied) {
    const std::string_view why = why_idle(name, options);
    if (!why.empty()) notices.push_back(fmt::format("{} has no effect {}", name, why));
  }
  for (const std::string_view name : options.ignored) {
    notices.push_back(fmt::format("{} has no effect on '{}'", name,
                                  options.command == Command::kRules ? "rules" : "explain"));
  }
  return notices;
}

}  // namespace trainlint::cli
