#include "analyzer/project/include_resolver.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <deque>

#include "analyzer/project/libtorch.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {

/// A header this large with no LibTorch in it is a library shipped as one file.
constexpr uint32_t kAmalgamationBytes = 200'000;

/// Whether the compiler finds this without help. A project's Time.h must not stand in for time.h.
bool is_system_header(const std::string& spelling) {
  return spelling.find('.') == std::string::npos || paths::exists("/usr/include/" + spelling);
}

/// The spelling without the "./" and "../" that lead it.
llvm::StringRef tail_of(llvm::StringRef spelling) {
  while (spelling.consume_front("../") || spelling.consume_front("./")) {
  }
  return spelling;
}

/// Of the sorted `candidates` that end with `tail`, the one nearest to the includer, then to the
/// source. One that needs no change of letter case wins, unless another is beside the includer.
std::string nearest_match(const std::vector<std::string>& candidates, const std::string& spelling,
                          const std::string& includer, const std::string& source) {
  const std::string suffix = "/" + tail_of(spelling).str();
  const std::string beside = paths::join(paths::parent(includer), spelling);
  const auto rank = [&](const std::string& path) {
    return std::tuple(llvm::StringRef(path).equals_insensitive(beside), path.ends_with(suffix),
                      paths::shared_depth(path, includer), paths::shared_depth(path, source),
                      -std::ranges::count(path, '/'));
  };
  // The search widens folder by folder, since each of many programs may have a header of this name.
  std::string best;
  for (const std::string& folder :
       paths::ancestors(paths::common_folder(paths::parent(includer), beside))) {
    for (auto at = std::ranges::lower_bound(candidates, folder == "/" ? folder : folder + "/");
         at != candidates.end() && paths::is_within(*at, folder); ++at) {
      if (*at == includer || !llvm::StringRef(*at).ends_with_insensitive(suffix)) continue;
      if (best.empty() || rank(*at) > rank(best)) best = *at;
    }
    if (best.ends_with(suffix) || llvm::StringRef(best).equals_insensitive(beside)) break;
  }
  return best;
}

}  // namespace

IncludeResolver::IncludeResolver(const Root& root, const SourceTree& tree, TokenIndex& index)
    : root_(root), index_(index) {
  for (const std::string& path : tree.code) {
    real_paths_[path] = path;
    by_lowercase_name_[llvm::StringRef(paths::name(path)).lower()].push_back(path);
    for (const auto& [link, target] : tree.links) {
      if (!paths::is_within(path, target)) continue;
      const std::string alias = link + path.substr(target.size());
      by_lowercase_name_[llvm::StringRef(paths::name(alias)).lower()].push_back(alias);
    }
  }
  for (auto& entry : by_lowercase_name_) std::ranges::sort(entry.second);
}

bool IncludeResolver::is_library(const std::string& path) {
  const FileSummary& summary = index_.summary(path);
  const bool is_amalgamation =
      summary.size > kAmalgamationBytes && role_of(path) != FileRole::kSource;
  return !summary.uses_torch && (is_amalgamation || root_.is_third_party(path));
}

const std::string& IncludeResolver::look_in(const std::string& folder,
                                            const std::string& spelling) {
  const auto [entry, is_new] = real_paths_.try_emplace(paths::join(folder, spelling));
  const std::string path = entry->first().str();
  if (is_new && paths::is_file(path)) entry->second = paths::real(path);
  return entry->second;
}

bool IncludeResolver::may_hold_project_code(const std::string& folder) const {
  // The root may be src/, beside include/.
  return paths::is_within(folder, root_.folder) ||
         (paths::parent(root_.folder) != "/" &&
          paths::is_within(folder, paths::parent(root_.folder))) ||
         paths::is_within(root_.folder, folder);
}

std::optional<std::string> IncludeResolver::search(const Include& include,
                                                   const std::string& includer,
                                                   const UnitPlan& unit) {
  if (!include.is_angled) {
    const std::string& beside = look_in(paths::parent(includer), include.spelling);
    if (!beside.empty()) return beside;
  }
  const CompileFlags& flags = unit.flags;
  for (const auto* folders :
       {&flags.quote_folders, &flags.include_folders, &flags.system_folders}) {
    if (include.is_angled && folders == &flags.quote_folders) continue;
    for (const std::string& folder : *folders) {
      const std::string& found = look_in(folder, include.spelling);
      if (found.empty()) continue;
      const bool is_ours = folders == &flags.system_folders ? paths::is_within(found, root_.folder)
                                                            : may_hold_project_code(folder);
      return is_ours ? found : "";
    }
  }
  return std::nullopt;
}

std::string IncludeResolver::infer(const Include& include, const std::string& includer,
                                   UnitPlan& unit) {
  std::string spelling = include.spelling;
  std::ranges::replace(spelling, '\\', '/');
  const llvm::StringRef tail = tail_of(spelling);
  std::string match;
  const auto candidates = by_lowercase_name_.find(llvm::StringRef(paths::name(spelling)).lower());
  if (candidates != by_lowercase_name_.end()) {
    match = nearest_match(candidates->second, spelling, includer, unit.path);
  }
  // With the root at src/, the headers are often in include/ beside it.
  if (match.empty()) match = look_in(paths::parent(root_.folder) + "/include", spelling);
  const bool is_exact = match.ends_with(tail);
  const bool is_weak = !is_exact || (include.is_angled && !tail.contains('/'));
  if (!llvm::StringRef(match).ends_with_insensitive(tail)) match.clear();
  if (!match.empty() && is_weak && is_system_header(spelling)) match.clear();

  const std::string folder =
      match.substr(0, match.size() - std::min(match.size(), tail.size() + 1));
  const size_t lead = spelling.size() - tail.size();
  if (!match.empty()) spelling.replace(lead, std::string::npos, match.substr(folder.size() + 1));
  if (spelling != include.spelling) unit.repairs.push_back({includer, include.offset, spelling});
  if (match.empty()) return {};
  if (auto found = search({spelling, include.is_angled}, includer, unit)) return std::move(*found);

  // "../x.h" that is not beside the includer is relative to some folder below x.h's.
  std::vector<std::string> options{folder};
  if (spelling.starts_with("../")) options = paths::entries(folder);
  for (const std::string& option : options) {
    if (!paths::is_folder(option) || look_in(option, spelling).empty()) continue;
    (include.is_angled ? unit.flags.include_folders : unit.flags.quote_folders).push_back(option);
    return look_in(option, spelling);
  }
  return {};
}

void IncludeResolver::resolve(UnitPlan& unit) {
  std::deque<std::string> files{unit.path};
  llvm::StringMap<size_t> indices{{unit.path, 0}};
  std::vector<std::vector<Inclusion>> inclusions(1);
  const auto reach = [&](size_t includer, const Include* include, const std::string& path) {
    if (path.empty()) return;
    const auto [index, is_new] = indices.try_emplace(path, files.size());
    inclusions[includer].push_back({include, index->second});
    if (!is_new) return;
    files.push_back(path);
    inclusions.emplace_back();
  };
  for (const std::string& forced : unit.flags.forced_includes) {
    reach(0, nullptr, search({forced}, unit.path, unit).value_or(""));
  }
  for (size_t at = 0; at < files.size(); ++at) {
    const std::string& file = files[at];
    const FileSummary& summary = index_.summary(file);
    unit.uses_torch = unit.uses_torch || summary.uses_torch;
    if (at > 0) (is_library(file) ? unit.library_headers : unit.headers).push_back(file);
    for (const Include& include : summary.includes) {
      const bool is_libtorch =
          is_torch_header(include.spelling) &&
          (!look_in(unit.libtorch, include.spelling).empty() ||
           !look_in(unit.libtorch + kTorchApiFolder, include.spelling).empty());
      if (is_libtorch) {
        unit.includes_torch_h = unit.includes_torch_h || include.spelling == "torch/torch.h";
        continue;
      }
      const std::optional<std::string> found = search(include, file, unit);
      reach(at, &include, found ? *found : infer(include, file, unit));
    }
  }
  find_active_headers(files, inclusions, unit);
}

void IncludeResolver::find_active_headers(const std::deque<std::string>& files,
                                          const std::vector<std::vector<Inclusion>>& inclusions,
                                          UnitPlan& unit) {
  const auto may_be_defined = [&](Symbol macro) {
    const auto gives_it = [&](const auto& given) {
      return symbol(macro_name(given.first)) == macro;
    };
    return llvm::any_of(unit.flags.macros, gives_it) || llvm::any_of(files, [&](const auto& file) {
             return std::ranges::binary_search(index_.summary(file).macros, macro);
           });
  };
  std::vector<bool> is_active(files.size());
  is_active[0] = true;
  for (std::vector<size_t> open = {0}; !open.empty();) {
    const size_t includer = open.back();
    open.pop_back();
    for (const auto& [include, file] : inclusions[includer]) {
      if (is_active[file] || (include && !llvm::all_of(include->required_macros, may_be_defined)))
        continue;
      is_active[file] = true;
      open.push_back(file);
      if (!is_library(files[file])) unit.active_headers.push_back(files[file]);
    }
  }
}

}  // namespace trainlint::project
