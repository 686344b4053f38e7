#include "analyzer/pipeline/lint.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include "analyzer/pipeline/file_status.h"
#include "analyzer/pipeline/rule_selection.h"
#include "analyzer/project/plan.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/support/error.h"
#include "analyzer/support/parallel.h"
#include "analyzer/support/paths.h"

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

std::optional<project::LibTorch> named_libtorch(const std::string& place) {
  if (place.empty()) return std::nullopt;
  std::optional<project::LibTorch> libtorch = project::libtorch_at(place, "--libtorch");
  if (!libtorch) {
    throw Error("no LibTorch in {}: expected include/torch/csrc/api/include/torch/torch.h", place);
  }
  return libtorch;
}

std::vector<driver::ParsedUnit> parse(const project::Plan& plan, const std::string& root,
                                      const Request& request, project::Cache& cache) {
  std::vector<driver::ParsedUnit> units =
      driver::parse_units(plan.units, root, request.unsaved, cache, request.parsing);
  // A header behind a false #if, or in a unit that failed, has not been seen yet.
  llvm::StringSet<> read;
  for (const driver::ParsedUnit& unit : units) read.insert_range(unit.files_read);
  std::vector<project::UnitPlan> unread = plan.spare_units;
  std::erase_if(unread, [&](const project::UnitPlan& unit) { return read.contains(unit.path); });
  for (auto& unit : driver::parse_units(unread, root, request.unsaved, cache, request.parsing)) {
    units.push_back(std::move(unit));
  }
  return units;
}

void lint_project(const project::Root& root, const Request& request, project::Cache& cache,
                  report::Report& report) {
  const Rules rules = choose_rules(request.select, request.ignore);
  const project::Plan plan =
      project::make_plan({.root = root,
                          .flags = {{request.compiler_arguments, request.working_folder}},
                          .libtorch = named_libtorch(resolved(request, request.libtorch)),
                          .installation = request.parsing.installation,
                          .threads = request.parsing.threads},
                         request.unsaved, cache);
  const std::vector<driver::ParsedUnit> units = parse(plan, root.folder, request, cache);

  analysis::Input input{.threads = request.parsing.threads};
  for (const driver::ParsedUnit& unit : units) {
    if (request.on_unit) request.on_unit(unit);
    if (unit.ir) input.units.push_back({&*unit.ir, unit.targets});
    ++(unit.route == driver::Route::kCache ? report.cached_units : report.parsed_units);
  }
  rules::Results results = rules::check(input, rules);

  const auto is_selected = [&](const SourcePosition& at) {
    return std::ranges::binary_search(plan.selected_files, at.file);
  };
  for (Finding& finding : results.findings) {
    if (is_selected(finding.at) || std::ranges::any_of(finding.notes, is_selected, &Note::at)) {
      report.findings.push_back(std::move(finding));
    }
  }
  llvm::append_range(report.training_loops, results.training_loops);
  for (const auto& [folder, version, origin] : plan.libtorches) {
    report.libtorches.push_back({version, folder, origin});
  }
  describe_files(plan, units, results.unfinished, report);
}

template <typename Item, typename Key = std::identity>
void sort_uniquely(std::vector<Item>& items, const Key& key = {}) {
  std::ranges::stable_sort(items, {}, key);
  items.erase(std::ranges::unique(items, {}, key).begin(), items.end());
}

void put_in_order(report::Report& report) {
  sort_uniquely(report.findings, [](const Finding& finding) {
    return std::tie(finding.at.file, finding.at.line, finding.at.column, finding.rule);
  });
  sort_uniquely(report.files, &report::FileReport::path);
  sort_uniquely(report.training_loops);
  sort_uniquely(report.libtorches, &report::LibTorchUsed::folder);
  report::Gaps& gaps = report.gaps;
  sort_uniquely(gaps.missing_headers);
  sort_uniquely(gaps.lost_lines);
  for (auto* notes : {&gaps.errors, &gaps.inactive, &gaps.unfinished}) {
    sort_uniquely(*notes, &Note::at);
  }
}

}  // namespace

report::Report lint(const Request& request) {
  report::Report report{.working_folder = paths::real(request.working_folder),
                        .sources = report::SourceLines(request.unsaved)};
  const std::vector<project::Root> roots =
      project::find_roots({.paths = checked_paths(request),
                           .working_folder = report.working_folder,
                           .database = resolved(request, request.database)});
  project::Cache cache(request.cache);
  run_on_large_stack([&] {
    for (const project::Root& root : roots) lint_project(root, request, cache, report);
  });
  if (!cache.problem().empty()) report.notices.push_back(cache.problem());
  put_in_order(report);
  return report;
}

}  // namespace trainlint::pipeline
