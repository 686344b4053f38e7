#include "rules/check.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "rules/reporter.h"
#include "rules/why/explain.h"

namespace trainlint::rules {
namespace {

std::map<std::string, std::vector<PackedPlace>> places_of(const analysis::Run& run) {
  std::map<std::string, std::vector<PackedPlace>> places;
  llvm::DenseSet<const ir::Node*> nodes;
  const auto add = [&](const Site& site) {
    if (site.node == nullptr || !nodes.insert(site.node).second) return;
    places[fixes::file_of(site)].push_back(packed_place(site.node->at.line, site.node->at.column));
  };
  for (const Operation& operation : run.operations) add(operation.site);
  for (const analysis::Scope& scope : run.scopes) add(scope.site);
  for (const analysis::BuiltLayer& layer : run.layers) add(layer.birth.site);
  for (std::vector<PackedPlace>& in_file : llvm::make_second_range(places)) {
    llvm::sort(in_file);
    in_file.erase(llvm::unique(in_file), in_file.end());
  }
  return places;
}

/// Of a rule's findings at one place only the first of the gravest can be shown, and they all have
/// the same fix.
void drop_repeats(std::vector<Finding>& findings) {
  std::map<std::pair<SourcePosition, std::string>, Level> gravest;
  std::erase_if(findings, [&](const Finding& finding) {
    const auto [known, is_new] = gravest.try_emplace({finding.at, finding.rule}, finding.level);
    if (!is_new && finding.level <= known->second) return true;
    known->second = finding.level;
    return finding.at.line == 0;
  });
}

}  // namespace

Note describe_entry(const analysis::EntryPoint& entry) {
  const analysis::FunctionRef function = entry.function;
  return {{function.file(), function->at.line, function->at.column, function->at.length},
          analysis::without_template_arguments(function->name)};
}

ProgramResult check(const Facts& facts, analysis::HostCode& host_code,
                    std::span<const Rule* const> rules, const UnsavedFiles& unsaved,
                    const std::optional<analysis::SourceLine>& watched) {
  ProgramResult result{.entry = describe_entry(facts.run().entry),
                       .places_run = places_of(facts.run())};
  if (watched) result.why = why::explain(facts, host_code, *watched);
  fixes::Sources sources(unsaved);
  for (const Rule* rule : rules) {
    Reporter reporter(facts, host_code, *rule, sources, watched);
    rule->check(reporter);
    llvm::append_range(result.why, reporter.remarks());
    for (Finding& finding : std::move(reporter).take_findings()) {
      result.findings.push_back(std::move(finding));
    }
  }
  drop_repeats(result.findings);
  for (const BatchLoop& step : facts.steps()) {
    result.training_loops.push_back(position_of_loop(facts, step.scope));
  }
  if (facts.run().is_unfinished) result.unfinished = "is too large to follow to its end";
  return result;
}

}  // namespace trainlint::rules
