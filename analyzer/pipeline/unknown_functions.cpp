#include "analyzer/pipeline/unknown_functions.h"

#include <fmt/format.h>

#include <set>

#include "analyzer/support/text.h"

namespace trainlint::pipeline {
namespace {

using Names = std::set<std::string>;

Names defined_in(const analysis::Input& input) {
  Names names;
  for (const analysis::SourceUnit& source : input.units) {
    for (const ir::Function& function : source.ir->functions) names.insert(function.name);
  }
  return names;
}

Names called_in(const analysis::Input& input) {
  Names names;
  const auto add_call = [&](const ir::Node& node) {
    if (node.kind == ir::Kind::kCall) names.insert(node.name);
    if (node.kind == ir::Kind::kMethodCall) names.insert(node.owner + "::" + node.name);
  };
  for (const analysis::SourceUnit& source : input.units) {
    for (const ir::Function& function : source.ir->functions) {
      for (const ir::Node& initializer : function.initializers) ir::walk(initializer, add_call);
      ir::walk(function.body, add_call);
    }
    for (const ir::Node& global : source.ir->globals) ir::walk(global, add_call);
  }
  return names;
}

}  // namespace

std::vector<std::string> hints_on_unknown_functions(const analysis::Input& input) {
  std::vector<std::string> hints;
  const auto check = [&](const std::vector<std::string>& wanted, const Names& known,
                         std::string_view key, std::string_view verb) {
    for (const std::string& name : wanted) {
      if (known.contains(name)) continue;
      hints.push_back(fmt::format("{}: no analyzed code {} '{}'{}", key, verb, name,
                                  text::did_you_mean(name, {known.begin(), known.end()})));
    }
  };
  if (!input.step_functions.empty()) {
    check(input.step_functions, defined_in(input), "step-functions", "defines");
  }
  if (!input.waiting_functions.empty()) {
    check(input.waiting_functions, called_in(input), "waiting-functions", "calls");
  }
  return hints;
}

}  // namespace trainlint::pipeline
