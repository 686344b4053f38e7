#include "analyzer/pipeline/lint.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/VersionTuple.h>

#include <set>

#include "analyzer/pipeline/check_units.h"
#include "analyzer/pipeline/explanation.h"
#include "analyzer/pipeline/file_status.h"
#include "analyzer/pipeline/suppression.h"
#include "analyzer/project/plan.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/report/baseline.h"
#include "analyzer/report/causes.h"
#include "analyzer/support/error.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::pipeline {
namespace {

std::string resolved(const Request& request, const std::string& path) {
  if (path.empty()) return {};
  return paths::real(path.starts_with('/') ? path : request.working_folder + "/" + path);
}

std::vector<std::string> checked_paths(const Request& request) {
  std::vector<std::string> checked;
  for (const std::string& path : request.paths) {
    const std::string& real = checked.emplace_back(resolved(request, path));
    if (!paths::exists(real) && !request.unsaved.contains(real)) {
      throw Error("no such file or folder: {}", path);
    }
    const project::FileRole role = project::role_of(real);
    if (!paths::is_folder(real) && role != project::FileRole::kSource &&
        role != project::FileRole::kHeader) {
      throw Error("{} is not a C++ or CUDA source or header, going by its name", path);
    }
  }
  return checked;
}

/// LibTorch's own headers are no project, though an editor opens them like any other file.
std::vector<std::string> without_libtorch(std::vector<std::string> named, report::Report& report) {
  std::erase_if(named, [&](const std::string& path) {
    if (!project::is_part_of_libtorch(path) && !project::libtorch_in(path)) return false;
    report.files.push_back({path, report::Status::kSkipped, "a part of LibTorch", true});
    report.notices.push_back(report.shown(path) + " is a part of LibTorch, which is not linted");
    return true;
  });
  return named;
}

std::optional<project::LibTorch> named_libtorch(const Request& request,
                                                const project::Configuration& configuration) {
  const bool is_flag = !request.libtorch.empty();
  const std::string place = is_flag ? resolved(request, request.libtorch) : configuration.libtorch;
  if (place.empty()) return std::nullopt;
  const char* origin = is_flag ? "--libtorch" : "the configuration";
  std::optional<project::LibTorch> libtorch = project::libtorch_at(place, origin);
  if (!libtorch) {
    throw Error("{} names {}, which holds no LibTorch: include{}/torch/torch.h is not there",
                origin, place, project::kTorchApiFolder);
  }
  return libtorch;
}

project::Plan plan_for(project::Root root, const project::Configuration& configuration,
                       const Request& request, project::Cache& cache) {
  if (request.database.empty() && !configuration.build_folder.empty()) {
    root.database = configuration.build_folder;
  }
  return project::make_plan({.root = std::move(root),
                             .flags = {{configuration.flags, configuration.folder},
                                       {request.compiler_arguments, request.working_folder}},
                             .libtorch = named_libtorch(request, configuration),
                             .excluded = configuration.exclude,
                             .installation = request.parsing.installation,
                             .threads = request.parsing.threads},
                            request.unsaved, cache);
}

std::optional<report::Baseline> baseline_for(const Request& request,
                                             const project::Configuration& configuration) {
  const std::string path =
      request.baseline.empty() ? configuration.baseline : resolved(request, request.baseline);
  if (path.empty() || !request.use_baseline) return std::nullopt;
  return report::Baseline::read(path);
}

std::vector<driver::ParsedUnit> parse(const project::Plan& plan, const std::string& root,
                                      driver::Parser& parser) {
  std::vector<driver::ParsedUnit> units = parser.parse_units(plan.units, root);
  // A header behind a false #if, or in a unit that failed, has not been seen yet.
  llvm::StringSet<> read;
  for (const driver::ParsedUnit& unit : units) read.insert_range(unit.files_read);
  std::vector<project::UnitPlan> unread = plan.spare_units;
  std::erase_if(unread, [&](const project::UnitPlan& unit) { return read.contains(unit.path); });
  for (auto& unit : parser.parse_units(unread, root)) units.push_back(std::move(unit));
  return units;
}

void select_included_headers(const std::vector<driver::ParsedUnit>& units,
                             std::vector<std::string>& selected) {
  std::set<std::string> files(selected.begin(), selected.end());
  for (const driver::ParsedUnit& unit : units) {
    if (!std::ranges::binary_search(selected, unit.path)) continue;
    files.insert(unit.files_read.begin(), unit.files_read.end());
  }
  selected.assign(files.begin(), files.end());
}

/// Whether a finding's site, or its path from the loop, lies in what the user asked about.
bool is_shown(const Finding& finding, const project::Plan& plan,
              const project::Configuration& configuration) {
  const auto is_selected = [&](const SourcePosition& at) {
    return std::ranges::binary_search(plan.selected_files, at.file);
  };
  return !configuration.exclude.match(finding.at.file) &&
         (is_selected(finding.at) || std::ranges::any_of(finding.notes, is_selected, &Note::at));
}

void withhold_fix_in_others_code(Fix& fix, const project::Root& root,
                                 const project::Configuration& configuration) {
  const auto is_theirs = [&](const Edit& edit) {
    return configuration.exclude.match(edit.file) || root.is_third_party(edit.file);
  };
  if (llvm::any_of(fix.edits, is_theirs)) {
    fix.withhold("it would edit third-party code or an excluded file");
  }
}

void hint_at_unread_response_files(const project::Plan& plan, report::Report& report) {
  constexpr size_t kMostListed = 3;
  std::vector<std::string> files = plan.unread_response_files;
  if (files.empty()) return;
  for (std::string& file : files) file = report.shown(file);
  report.hints.push_back(fmt::format("compile flags are missing, since {} cannot be read: {}",
                                     text::count(files.size(), "response file"),
                                     text::list(files, kMostListed)));
}

/// All of the analysis's input but the units.
analysis::Input settings_for(const project::Plan& plan, const project::Configuration& configuration,
                             const Request& request) {
  analysis::Input input{.step_functions = configuration.step_functions,
                        .waiting_functions = configuration.waiting_functions};
  llvm::VersionTuple version;
  if (!plan.libtorches.empty() && !version.tryParse(plan.libtorches.front().version)) {
    input.libtorch = {static_cast<uint16_t>(version.getMajor()),
                      static_cast<uint16_t>(version.getMinor().value_or(0))};
  }
  if (request.why) input.watched = {resolved(request, request.why->file), request.why->line};
  return input;
}

report::Report empty_report(const Request& request) {
  return {.working_folder = paths::real(request.working_folder),
          .sources = report::SourceLines(request.unsaved)};
}

report::Report lint_project(const project::Root& root, const Request& request,
                            project::Cache& cache, driver::Parser& parser) {
  // Everything that can be refused is read before the slow part.
  const project::Configuration configuration = project::read_configuration(root.configuration);
  const RulePolicy policy(configuration, request.select, request.ignore);
  const std::optional<report::Baseline> baseline = baseline_for(request, configuration);
  project::Plan plan = plan_for(root, configuration, request, cache);
  std::vector<driver::ParsedUnit> units = parse(plan, root.folder, parser);
  if (request.selects_included_headers) select_included_headers(units, plan.selected_files);

  report::Report report = empty_report(request);
  for (driver::ParsedUnit& unit : units) {
    if (request.on_unit) request.on_unit(unit);
    if (!unit.is_substituted()) ++(unit.is_cached ? report.cached_units : report.parsed_units);
  }
  const analysis::Input input = settings_for(plan, configuration, request);
  Rules checked = policy.rules();
  llvm::append_range(checked, policy.counted_rules());
  auto [results, unknown_functions, failed_programs, program_count, analyzed_count] =
      check_units(units, input, input.watched ? rules_matching("all") : checked, request, cache);
  const std::vector<Finding> found = input.watched ? results.findings : std::vector<Finding>();
  report.analyzed_programs = analyzed_count;
  report.cached_programs = program_count - analyzed_count;
  report.hints = configuration.hints;
  llvm::append_range(report.hints, policy.hints());
  // A part of the project need not hold the functions.
  if (llvm::is_contained(root.selected, root.folder))
    llvm::append_range(report.hints, unknown_functions);
  hint_at_unread_response_files(plan, report);

  report.findings = std::move(results.findings);
  std::erase_if(report.findings,
                [&](const Finding& f) { return !is_shown(f, plan, configuration); });
  for (Finding& finding : report.findings)
    withhold_fix_in_others_code(finding.fix, root, configuration);
  report.training_loops = std::move(results.training_loops);
  report.inference_loops = std::move(results.inference_loops);
  report.gaps.on_cpu = std::move(results.on_cpu);
  for (const rules::Rule* rule : policy.rules()) report.rules_run.emplace_back(rule->name);
  report.libtorches = plan.libtorches;
  report.presumed_build_folders = plan.presumed_build_folders;
  describe_files(plan, units, results.unfinished, failed_programs, report);
  apply_suppressions(policy, request.report_unused_nolint || configuration.report_unused_nolint,
                     report);
  if (baseline) report.baselined = baseline->filter(report.findings, report.sources);
  report::link_causes(report.findings);
  if (input.watched) {
    report.why =
        complete_explanation(std::move(results.why), *input.watched, found, policy, report);
  }
  return report;
}

}  // namespace

report::Report lint(const Request& request) {
  report::Report report = empty_report(request);
  const std::vector<project::Root> roots =
      project::find_roots({.paths = without_libtorch(checked_paths(request), report),
                           .working_folder = report.working_folder,
                           .configuration = resolved(request, request.configuration),
                           .database = resolved(request, request.database)});
  project::Cache cache(request.cache);
  driver::Parser parser(request.unsaved, cache, request.parsing);
  run_on_large_stack([&] {
    for (const auto& root : roots) report.merge(lint_project(root, request, cache, parser));
  });
  // One that was named too has been linted, as a project of its own.
  std::erase_if(report.presumed_build_folders, [&](const std::string& folder) {
    return llvm::any_of(roots,
                        [&](auto& root) { return llvm::is_contained(root.selected, folder); });
  });
  if (!cache.problem().empty()) report.notices.push_back(cache.problem());
  return report;
}

}  // namespace trainlint::pipeline
