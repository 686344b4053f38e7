#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace trainlint::project {

inline constexpr std::string_view kDatabaseName = "compile_commands.json";

struct CompileCommand {
  std::string folder;
  std::vector<std::string> arguments;  ///< Those of the file's first entry.
  std::vector<std::string> targets;    ///< From all its entries.
};

struct CompilationDatabase {
  std::string path;
  std::map<std::string, CompileCommand> commands;  ///< By the source's real path.
};

/// Reads a compile_commands.json, given as the file or its folder. Throws Error if it is no such.
CompilationDatabase read_database(const std::string& place);

struct DatabasePlace {
  std::string path;
  std::string project_folder;
};

/// The nearest compile_commands.json in or above `folder`, or in a build folder of one of those.
/// The search ends at `top`.
std::optional<DatabasePlace> find_database(const std::string& folder, const std::string& top);

}  // namespace trainlint::project
