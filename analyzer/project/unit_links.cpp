#include "analyzer/project/unit_links.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringMap.h>

#include <algorithm>
#include <unordered_map>

#include "analyzer/project/source_tree.h"
#include "analyzer/support/paths.h"
#include "analyzer/torch/runtime.h"

namespace trainlint::project {
namespace {

/// Of two sorted lists, in a time that follows the shorter.
std::vector<size_t> in_both(const std::vector<size_t>& one, const std::vector<size_t>& other) {
  if (other.size() < one.size()) return in_both(other, one);
  std::vector<size_t> common = one;
  std::erase_if(common, [&](size_t unit) { return !std::ranges::binary_search(other, unit); });
  return common;
}

bool uses(const FileSummary& file, Symbol word) {
  return std::ranges::binary_search(file.uses, word);
}

/// Links each unit to those that define what it declares and uses.
class Linker {
 public:
  Linker(const std::vector<UnitPlan>& units, TokenIndex& index)
      : units_(units), own_headers_(units.size()) {
    for (const auto& [id, unit] : llvm::enumerate(units)) {
      Files& files = files_.emplace_back(Files{&index.summary(unit.path)});
      for (const std::string& target : unit.targets) by_target_[target].push_back(id);
      for (const std::string& folder : paths::ancestors(paths::parent(unit.path))) {
        by_folder_[folder].push_back(id);
      }

      add_definitions(id, files.front()->subclasses);
      for (const std::string& header : unit.active_headers) {
        const FileSummary& summary = *files.emplace_back(&index.summary(header));
        includers_[&summary].push_back(id);
        if (paths::stem(header) != paths::stem(unit.path)) continue;
        own_headers_[id] = &summary;
        add_definitions(id, summary.subclasses);
      }
      add_source(id, *files.front());
      for (const std::string& header : unit.active_headers) {
        if (role_of(header) == FileRole::kSource) add_source(id, index.summary(header));
      }
    }
  }

  [[nodiscard]] bool has_main(size_t unit) const { return files_[unit].front()->has_main; }

  /// Training that is behind a false #if counts, since the user is told of that.
  [[nodiscard]] bool uses_torch(size_t unit) const {
    return llvm::any_of(files_[unit], [](const FileSummary* file) { return file->uses_torch; }) ||
           (units_[unit].uses_torch && uses(*files_[unit].front(), symbol("backward")));
  }

  [[nodiscard]] bool uses_clock_or_gpu(size_t unit) const {
    const auto is_used_here = [&](std::string_view word) {
      return uses(*files_[unit].front(), symbol(word));
    };
    return is_cuda_file(units_[unit].path) ||
           llvm::any_of(torch::clock_and_queue_words(), is_used_here);
  }

  [[nodiscard]] UnitLinks links_of(size_t unit) const {
    UnitLinks links{.uses_torch = uses_torch(unit),
                    .uses_clock_or_gpu = uses_clock_or_gpu(unit),
                    .has_main = has_main(unit)};
    for (const FileSummary* file : files_[unit]) {
      for (const Declaration& declaration : file->declarations) {
        const auto definers = definers_.find(declaration.key);
        if (definers == definers_.end() || !is_used(declaration, unit)) continue;
        std::vector<size_t> chosen = sharing_header(definers->second, file);
        // A member is defined only where its class is seen.
        if (chosen.empty() && declaration.owner == 0) chosen = nearest(definers->second, unit);
        // All operators share one name, so only the source that goes with the header is taken.
        if (declaration.name == symbol("operator") && declaration.owner == 0 && chosen.size() > 1) {
          std::erase_if(chosen, [&](size_t other) { return own_headers_[other] != file; });
        }
        llvm::append_range(declaration.is_class ? links.subclasses : links.calls, chosen);
        if (!declaration.is_class && is_named(declaration, unit))
          llvm::append_range(links.named, chosen);
      }
    }
    for (std::vector<size_t>* others : {&links.calls, &links.named, &links.subclasses}) {
      std::ranges::sort(*others);
      others->erase(llvm::unique(*others), others->end());
      // A second main starts another program. Its own main reaches this unit from above.
      std::erase_if(*others, [&](size_t other) { return other == unit || has_main(other); });
    }
    return links;
  }

 private:
  using Files = std::vector<const FileSummary*>;

  void add_definitions(size_t unit, const std::vector<Symbol>& keys) {
    for (const Symbol key : keys) definers_[key].push_back(unit);
  }

  void add_source(size_t unit, const FileSummary& source) {
    add_definitions(unit, source.definitions);
    llvm::SmallDenseSet<uint64_t> classes;
    for (const FileSummary* file : files_[unit]) {
      for (const Declaration& declaration : file->declarations) {
        if (declaration.is_class) classes.insert(declaration.name);
      }
    }
    for (const auto& [qualifier, key] : source.qualified_functions) {
      if (!classes.contains(qualifier)) definers_[key].push_back(unit);
    }
  }

  [[nodiscard]] bool is_used(const Declaration& declaration, size_t unit) const {
    return llvm::any_of(files_[unit], [&](const FileSummary* file) {
      return uses(*file, declaration.name) ||
             (declaration.owner != 0 && uses(*file, declaration.owner));
    });
  }

  [[nodiscard]] bool is_named(const Declaration& declaration, size_t unit) const {
    return llvm::any_of(files_[unit], [&](const FileSummary* file) {
      return (file == files_[unit].front() || file->uses_torch) && uses(*file, declaration.name);
    });
  }

  [[nodiscard]] std::vector<size_t> sharing_header(const std::vector<size_t>& definers,
                                                   const FileSummary* header) const {
    const auto includers = includers_.find(header);
    if (includers == includers_.end()) return {};
    return in_both(definers, includers->second);
  }

  /// Those in the same build target, else in the nearest folder.
  [[nodiscard]] std::vector<size_t> nearest(const std::vector<size_t>& definers,
                                            size_t unit) const {
    if (std::ranges::binary_search(definers, unit)) return {};
    const auto linkable = [&](std::vector<size_t> others) {
      if (has_main(unit)) std::erase_if(others, [&](size_t other) { return has_main(other); });
      return others;
    };
    std::vector<size_t> in_target;
    for (const std::string& target : units_[unit].targets) {
      llvm::append_range(in_target, linkable(in_both(definers, by_target_.at(target))));
    }
    std::ranges::sort(in_target);
    for (const std::string& folder : paths::ancestors(paths::parent(units_[unit].path))) {
      std::vector<size_t> near =
          linkable(in_both(in_target.empty() ? definers : in_target, by_folder_.at(folder)));
      if (!near.empty()) return near;
    }
    return {};
  }

  const std::vector<UnitPlan>& units_;
  std::vector<Files> files_;  ///< Of each unit, its source first.
  Files own_headers_;         ///< Of each unit, the one that is named like its source.
  std::unordered_map<Symbol, std::vector<size_t>> definers_;
  std::unordered_map<const FileSummary*, std::vector<size_t>> includers_;
  llvm::StringMap<std::vector<size_t>> by_target_;
  llvm::StringMap<std::vector<size_t>> by_folder_;  ///< With the units of the folders below.
};

}  // namespace

std::vector<UnitLinks> link_units(const std::vector<UnitPlan>& units, TokenIndex& index) {
  const Linker linker(units, index);
  std::vector<UnitLinks> links;
  links.reserve(units.size());
  for (size_t unit = 0; unit < units.size(); ++unit) links.push_back(linker.links_of(unit));
  return links;
}

}  // namespace trainlint::project
