#include "analyzer/project/flag_source.h"

#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {

std::vector<std::string> own_scripts(const SourceTree& tree, const std::string& root) {
  std::vector<std::string> scripts = tree.build_scripts;
  std::erase_if(scripts, [&](const std::string& path) { return is_vendored(path, root); });
  return scripts;
}

}  // namespace

FlagSource::FlagSource(const PlanRequest& request, const SourceTree& tree)
    : request_(request), scripts_(own_scripts(tree, request.root.folder)) {
  if (!request.root.database.empty()) database_ = read_database(request.root.database);
  if (!request.libtorch) {
    fallback_ = find_libtorch(tree.libtorch_copies, request.installation.default_libtorch());
  }
}

const CompileCommand* FlagSource::command_for(const std::string& path) const {
  const auto& commands = database_.commands;
  if (commands.empty()) return nullptr;
  // In sorted order, the longest common prefix is with one of the two neighbours.
  const auto after = commands.lower_bound(path);
  if (after != commands.end() && after->first == path) return &after->second;
  auto nearest = after == commands.end() ? std::prev(after) : after;
  if (after != commands.begin() && paths::shared_depth(std::prev(after)->first, path) >
                                       paths::shared_depth(nearest->first, path)) {
    nearest = std::prev(after);
  }
  // A source that the build leaves out is no better served by the flags of a distant one.
  const bool is_near = role_of(path) == FileRole::kHeader
                           ? paths::is_within(nearest->first, request_.root.folder)
                           : paths::parent(nearest->first) == paths::parent(path);
  return is_near ? &nearest->second : nullptr;
}

/// Removes LibTorch's folders from the flags, since the driver adds them where they shadow nothing.
std::optional<LibTorch> FlagSource::take_libtorch(CompileFlags& flags) {
  std::optional<LibTorch> first;
  const auto is_libtorch = [&](const std::string& folder) {
    const auto [entry, is_new] = by_include_folder_.try_emplace(folder);
    if (is_new) entry->second = libtorch_in(folder);
    if (!first) first = entry->second;
    return entry->second.has_value();
  };
  std::erase_if(flags.include_folders, is_libtorch);
  std::erase_if(flags.system_folders, is_libtorch);
  return first;
}

UnitPlan FlagSource::unit_for(const std::string& path) {
  UnitPlan unit{.path = path};
  const auto add = [&](const std::vector<std::string>& arguments, const std::string& folder) {
    for (const std::string& file : unit.flags.add(arguments, folder))
      unread_response_files_.insert(file);
  };
  if (const CompileCommand* command = command_for(path)) {
    add(command->arguments, command->folder);
    if (database_.commands.contains(path)) unit.targets = command->targets;
  } else {
    unit.flags = scripts_.flags_for(path);
  }
  std::optional<LibTorch> libtorch = take_libtorch(unit.flags);
  for (const auto& [arguments, folder] : request_.flags) {
    add(arguments, folder);
    if (auto named = take_libtorch(unit.flags)) libtorch = std::move(named);
  }
  if (request_.libtorch) libtorch = request_.libtorch;
  if (!libtorch) libtorch = fallback_;
  if (libtorch) {
    unit.libtorch = libtorch->include_folder;
    libtorches_.try_emplace(unit.libtorch, *libtorch);
  }
  return unit;
}

}  // namespace trainlint::project
