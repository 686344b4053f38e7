#include "analyzer/project/compilation_database.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/project/compile_flags.h"
#include "analyzer/support/error.h"
#include "analyzer/support/files.h"
#include "analyzer/support/json.h"
#include "analyzer/support/paths.h"

namespace trainlint::project {
namespace {

std::vector<std::string> arguments_of(const llvm::json::Object& entry) {
  const llvm::json::Array* words = entry.getArray("arguments");
  if (words == nullptr) return split_command(entry.getString("command").value_or("").str());
  std::vector<std::string> arguments;
  for (const llvm::json::Value& word : *words) {
    arguments.push_back(word.getAsString().value_or("").str());
  }
  return arguments;
}

/// CMake puts a target's objects under NAME.dir, and Meson under NAME.p.
std::string target_of(const std::vector<std::string>& arguments, const std::string& folder) {
  const auto flag = std::ranges::find(arguments, "-o");
  if (flag == arguments.end() || flag + 1 == arguments.end()) return {};
  const std::string object = paths::join(folder, flag[1]);
  const size_t end = std::min(object.find(".dir/"), object.find(".p/"));
  return end == std::string::npos ? "" : object.substr(0, end);
}

std::vector<std::string> build_folders(const std::string& folder) {
  std::vector<std::string> found{folder};
  for (const char* prefix : {"build", "_build", "cmake-build", "out"}) {
    for (const std::string& build : paths::entries(folder, prefix)) {
      found.push_back(build);
      if (paths::exists(build + "/CMakeCache.txt")) continue;
      // Presets make build/Release and out/build/NAME.
      llvm::append_range(found, paths::entries(build));
      llvm::append_range(found, paths::entries(build + "/build"));
    }
  }
  return found;
}

}  // namespace

CompilationDatabase read_database(const std::string& place) {
  CompilationDatabase database{paths::is_folder(place) ? paths::join(place, kDatabaseName) : place};
  const llvm::json::Value json = read_json(database.path, "the compilation database");
  const llvm::json::Array* entries = json.getAsArray();
  if (entries == nullptr) throw Error("{}: expected a list of compile commands", database.path);
  for (const auto& [index, value] : llvm::enumerate(*entries)) {
    const llvm::json::Object* entry = value.getAsObject();
    const auto file = entry != nullptr ? entry->getString("file") : std::nullopt;
    if (!file) throw Error("{}: entry {} has no \"file\"", database.path, index + 1);
    const std::string folder =
        paths::join(paths::parent(database.path), entry->getString("directory").value_or("."));
    std::vector<std::string> arguments = arguments_of(*entry);
    const std::string target = target_of(arguments, folder);
    CompileCommand& command = database.commands
                                  .try_emplace(paths::real(paths::join(folder, *file)),
                                               CompileCommand{folder, std::move(arguments)})
                                  .first->second;
    if (!target.empty() && !llvm::is_contained(command.targets, target)) {
      command.targets.push_back(target);
    }
  }
  return database;
}

std::optional<DatabasePlace> find_database(const std::string& folder, const std::string& top) {
  for (const std::string& ancestor : paths::ancestors(folder)) {
    for (const std::string& candidate : build_folders(ancestor)) {
      const std::string path = paths::join(candidate, kDatabaseName);
      if (paths::is_file(path)) return DatabasePlace{path, ancestor};
    }
    if (ancestor == top) break;
  }
  return std::nullopt;
}

}  // namespace trainlint::project
