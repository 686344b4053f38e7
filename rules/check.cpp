#include "rules/check.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/conventions.h"
#include "analyzer/ir/queries.h"
#include "rules/cpu_program.h"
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

/// Whether it is a test, or a function that nothing calls and nothing can link to, as it stands
/// beside a `main`. How fast that runs matters to nobody.
bool is_only_tried(const analysis::EntryPoint& entry) {
  const analysis::FunctionRef start = entry.function;
  const auto is_main_beside = [&](const ir::Function& other) {
    return analysis::is_main(other) && other.at.file == start->at.file;
  };
  const auto names_it = [&](const ir::Function& other) {
    return ir::contains(other.body, [&](const ir::Node& node) { return node.name == start->name; });
  };
  const bool is_left_over = entry.is_library && !entry.is_fragment &&
                            start->role == ir::FunctionRole::kFree &&
                            llvm::any_of(start.unit->functions, is_main_beside) &&
                            llvm::none_of(start.unit->functions, names_it);
  return entry.is_test() || is_left_over;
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
  const analysis::EntryPoint& entry = facts.run().entry;
  ProgramResult result{.entry = describe_entry(entry), .uses_gpu = facts.run().uses_gpu};
  if (watched) result.why = why::explain(facts, host_code, *watched);
  fixes::Sources sources(unsaved);
  for (const Rule* rule : rules) {
    if (entry.is_fragment && !rule->is_local) continue;
    Reporter reporter(facts, host_code, *rule, sources, watched);
    rule->check(reporter);
    llvm::append_range(result.why, reporter.remarks());
    for (Finding& finding : std::move(reporter).take_findings()) {
      result.findings.push_back(std::move(finding));
    }
  }
  const bool is_tried = is_only_tried(entry);
  for (Finding& finding : result.findings) {
    if (finding.level == Level::kWarning && (is_tried || analysis::is_test_file(finding.at.file)))
      finding.level = Level::kAdvice;
  }
  drop_repeats(result.findings);
  if (entry.is_fragment) return result;
  result.places_run = places_of(facts.run());
  for (const BatchLoop& loop : facts.loops_with(kEvaluation | kServing)) {
    result.inference_loops.push_back(position_of_loop(facts, loop.scope));
  }
  for (const BatchLoop& step : facts.steps()) {
    result.training_loops.push_back(position_of_loop(facts, step.scope));
  }
  const bool has_loops = !result.training_loops.empty() || !result.inference_loops.empty();
  if (has_loops && !result.uses_gpu && !is_tried)
    result.why_on_cpu = {explain_cpu_program(facts, sources)};
  if (facts.run().is_unfinished) result.unfinished = "is too large to follow to its end";
  return result;
}

}  // namespace trainlint::rules
