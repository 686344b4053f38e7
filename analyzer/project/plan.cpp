#include "analyzer/project/plan.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>

#include "analyzer/project/flag_source.h"
#include "analyzer/project/include_resolver.h"
#include "analyzer/project/unit_graph.h"
#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {

/// How far below a folder that is not known to be a project the rest of a program is looked for.
constexpr unsigned kGuessedDepth = 2;

SourceTree scan(const Root& root, const UnsavedFiles& unsaved) {
  std::vector<std::string> named = root.selected;
  for (const auto& [path, text] : unsaved) {
    if (paths::is_within(path, root.folder) && !paths::exists(path)) named.push_back(path);
  }
  return scan_tree(root.folder, named, root.is_guessed ? kGuessedDepth : kAnyDepth);
}

class Planner {
 public:
  Planner(const PlanRequest& request, const UnsavedFiles& unsaved, Cache& cache)
      : request_(request),
        tree_(scan(request.root, unsaved)),
        index_(tree_.code, unsaved, cache,
               archive::pack(std::string("index"), identity_of_this_code(), request.root.folder),
               request.threads),
        resolver_(request.root, tree_, index_),
        flags_(request, tree_),
        selection_(request.root.selected) {
    for (const auto& [link, target] : tree_.links) {
      if (paths::is_within_any(link, request.root.selected)) selection_.push_back(target);
    }
  }

  Plan run() && {
    add_candidates();
    std::vector<bool> selected;
    selected.reserve(candidates_.size());
    for (const UnitPlan& unit : candidates_) {
      selected.push_back(
          is_wanted(unit.path) ||
          (!request_.root.is_third_party(unit.path) &&
           llvm::any_of(unit.active_headers, [&](auto& path) { return is_wanted(path); })));
    }
    const std::vector<bool> matters = units_that_matter(candidates_, selected, index_);
    for (size_t at = 0; at < candidates_.size(); ++at) {
      if (matters[at]) add_unit(std::move(candidates_[at]), plan_.units);
    }
    for (const std::string& path : tree_.code) {
      if (paths::is_within_any(path, selection_)) describe_selected(path);
    }
    for (const std::string& folder : tree_.unreadable_folders) {
      if (is_wanted(folder)) plan_.unreadable[folder] = "the folder cannot be read";
    }
    for (const std::string& folder : tree_.presumed_build_folders) {
      if (is_wanted(folder)) plan_.presumed_build_folders.push_back(folder);
    }
    llvm::append_range(plan_.unread_response_files, flags_.unread_response_files());
    return std::move(plan_);
  }

 private:
  [[nodiscard]] bool is_wanted(const std::string& path) const {
    return paths::is_within_any(path, selection_) && !request_.excluded.match(path) &&
           !request_.root.is_third_party(path);
  }

  UnitPlan resolved_unit(const std::string& path) {
    UnitPlan unit = flags_.unit_for(path);
    resolver_.resolve(unit);
    return unit;
  }

  /// Makes a unit of each source, then of each header with LibTorch in it that none includes.
  void add_candidates() {
    for (const FileRole role : {FileRole::kSource, FileRole::kHeader}) {
      std::vector<UnitPlan> units;
      for (const std::string& path : tree_.code) {
        if (role_of(path) != role || included_.contains(path) || request_.excluded.match(path) ||
            !index_.summary(path).error.empty() || resolver_.is_library(path)) {
          continue;
        }
        UnitPlan unit = resolved_unit(path);
        if (role == FileRole::kSource || unit.uses_torch) units.push_back(std::move(unit));
      }
      // Of files that include each other, the first stays.
      for (const UnitPlan& unit : units) {
        if (!included_.contains(unit.path)) included_.insert_range(unit.headers);
      }
      for (UnitPlan& unit : units) {
        if (!included_.contains(unit.path) || index_.summary(unit.path).has_main) {
          candidates_.push_back(std::move(unit));
        }
      }
    }
  }

  void add_unit(UnitPlan unit, std::vector<UnitPlan>& units) {
    if (unit.libtorch.empty()) {
      throw Error(
          "LibTorch's headers were not found. Name them with --libtorch=DIR, or install them with "
          "one of:\n  pip install torch\n  conda install -c conda-forge libtorch\n"
          "  apt-get install libtorch-dev");
    }
    if (!llvm::is_contained(
            llvm::map_range(plan_.libtorches, std::mem_fn(&LibTorch::include_folder)),
            unit.libtorch)) {
      plan_.libtorches.push_back(flags_.libtorch_of(unit));
    }
    planned_.insert(unit.path);
    units.push_back(std::move(unit));
  }

  void describe_selected(const std::string& path) {
    plan_.selected_files.push_back(path);
    const FileSummary& summary = index_.summary(path);
    if (planned_.contains(path)) return;
    if (request_.excluded.match(path)) {
      plan_.skipped[path] = "excluded by the configuration";
    } else if (request_.root.is_third_party(path) || resolver_.is_library(path)) {
      plan_.skipped[path] = "third-party code";
    } else if (!summary.error.empty()) {
      plan_.unreadable[path] = summary.error;
    } else if (summary.uses_torch) {
      add_unit(resolved_unit(path), plan_.spare_units);
    } else {
      plan_.skipped[path] = "host code that is on no path to LibTorch";
    }
  }

  const PlanRequest& request_;
  SourceTree tree_;
  TokenIndex index_;
  IncludeResolver resolver_;
  FlagSource flags_;
  std::vector<std::string> selection_;
  std::vector<UnitPlan> candidates_;
  llvm::StringSet<> included_;
  llvm::StringSet<> planned_;
  Plan plan_;
};

}  // namespace

Plan make_plan(const PlanRequest& request, const UnsavedFiles& unsaved, Cache& cache) {
  return Planner(request, unsaved, cache).run();
}

}  // namespace trainlint::project
