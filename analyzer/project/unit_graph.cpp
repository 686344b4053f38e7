#include "analyzer/project/unit_graph.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analyzer/project/source_tree.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {

using Edges = std::vector<std::vector<size_t>>;

/// Links each unit to those that define what it declares and uses.
class Linker {
 public:
  Linker(const std::vector<UnitPlan>& units, TokenIndex& index) : units_(units) {
    for (const auto& [id, unit] : llvm::enumerate(units)) {
      Files& files = files_.emplace_back(Files{&index.summary(unit.path)});
      add_definitions(id, files.front()->definitions);
      add_definitions(id, files.front()->subclasses);
      for (const std::string& header : unit.headers) {
        const FileSummary& summary = *files.emplace_back(&index.summary(header));
        includers_[&summary].push_back(id);
        // A source that is included, and the header that goes with this source.
        if (role_of(header) == FileRole::kSource) add_definitions(id, summary.definitions);
        if (paths::stem(header) == paths::stem(unit.path)) add_definitions(id, summary.subclasses);
      }
    }
  }

  [[nodiscard]] bool has_main(size_t unit) const { return files_[unit].front()->has_main; }

  [[nodiscard]] std::vector<size_t> needs_of(size_t unit) const {
    std::set<size_t> needs;
    for (const FileSummary* file : files_[unit]) {
      for (const Declaration& declaration : file->declarations) {
        const auto definers = definers_.find(declaration.key);
        if (definers == definers_.end() || !is_used(declaration, unit)) continue;
        std::vector<size_t> chosen = sharing_header(definers->second, file);
        // A member is defined only where its class is seen.
        if (chosen.empty() && declaration.owner == 0) chosen = nearest(definers->second, unit);
        needs.insert(chosen.begin(), chosen.end());
      }
    }
    // A second main starts another program. Its own main reaches this unit from above.
    std::erase_if(needs, [&](size_t other) { return other == unit || has_main(other); });
    return {needs.begin(), needs.end()};
  }

 private:
  using Files = std::vector<const FileSummary*>;

  void add_definitions(size_t unit, const std::vector<Symbol>& keys) {
    for (const Symbol key : keys) definers_[key].push_back(unit);
  }

  [[nodiscard]] bool is_used(const Declaration& declaration, size_t unit) const {
    return llvm::any_of(files_[unit], [&](const FileSummary* file) {
      return std::ranges::binary_search(file->uses, declaration.name) ||
             (declaration.owner != 0 && std::ranges::binary_search(file->uses, declaration.owner));
    });
  }

  [[nodiscard]] std::vector<size_t> sharing_header(const std::vector<size_t>& definers,
                                                   const FileSummary* header) const {
    std::vector<size_t> sharing;
    if (const auto includers = includers_.find(header); includers != includers_.end()) {
      std::ranges::set_intersection(definers, includers->second, std::back_inserter(sharing));
    }
    return sharing;
  }

  /// Those in the same build target, else in the nearest folder.
  [[nodiscard]] std::vector<size_t> nearest(std::vector<size_t> definers, size_t unit) const {
    if (llvm::is_contained(definers, unit)) return {};
    const UnitPlan& from = units_[unit];
    const auto rank = [&](size_t definer) {
      const UnitPlan& to = units_[definer];
      return std::pair(std::ranges::find_first_of(from.targets, to.targets) != from.targets.end(),
                       paths::shared_depth(from.path, to.path));
    };
    if (has_main(unit)) std::erase_if(definers, [&](size_t other) { return has_main(other); });
    if (definers.empty()) return {};
    const auto best = rank(*std::ranges::max_element(definers, {}, rank));
    std::erase_if(definers, [&](size_t definer) { return rank(definer) != best; });
    return definers;
  }

  const std::vector<UnitPlan>& units_;
  std::vector<Files> files_;  ///< Of each unit, its source first.
  std::unordered_map<Symbol, std::vector<size_t>> definers_;
  std::unordered_map<const FileSummary*, std::vector<size_t>> includers_;
};

std::vector<bool> reachable(std::vector<bool> marked, const Edges& edges) {
  std::vector<size_t> pending;
  for (size_t unit = 0; unit < marked.size(); ++unit) {
    if (marked[unit]) pending.push_back(unit);
  }
  while (!pending.empty()) {
    const size_t unit = pending.back();
    pending.pop_back();
    for (const size_t next : edges[unit]) {
      if (!marked[next]) pending.push_back(next);
      marked[next] = true;
    }
  }
  return marked;
}

}  // namespace

std::vector<bool> units_that_matter(const std::vector<UnitPlan>& units,
                                    const std::vector<bool>& selected, TokenIndex& index) {
  const Linker linker(units, index);
  Edges needs(units.size());
  Edges needed_by(units.size());
  std::vector<bool> uses_torch(units.size());
  for (size_t unit = 0; unit < units.size(); ++unit) {
    uses_torch[unit] = units[unit].uses_torch;
    needs[unit] = linker.needs_of(unit);
    for (const size_t other : needs[unit]) needed_by[other].push_back(unit);
  }
  const std::vector<bool> reaches_torch = reachable(uses_torch, needed_by);
  std::vector<bool> callers = reachable(selected, needed_by);
  for (size_t unit = 0; unit < units.size(); ++unit) {
    callers[unit] = callers[unit] && reaches_torch[unit];
  }
  return reachable(callers, needs);
}

}  // namespace trainlint::project
