#include "analyzer/lsp/compile_command.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallString.h>
#include <llvm/Support/Path.h>

#include "analyzer/driver/library_arguments.h"
#include "analyzer/project/libtorch.h"
#include "analyzer/project/source_tree.h"
#include "analyzer/support/files.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/text.h"

namespace trainlint::lsp {
namespace {

bool holds_database(const std::string& folder) {
  return paths::is_file(folder + "/compile_commands.json") ||
         paths::is_file(folder + "/build/compile_commands.json") ||
         paths::is_file(folder + "/compile_flags.txt");
}

bool names_database(const std::string& clangd_configuration) {
  const std::string yaml = read_source(clangd_configuration).text;
  return llvm::any_of(text::lines(yaml), [](llvm::StringRef line) {
    const llvm::StringRef value = line.split('#').first.split("CompilationDatabase:").second.trim();
    return !value.empty() && !value.starts_with("None") && !value.starts_with("Ancestors");
  });
}

}  // namespace

bool clangd_has_database(const std::string& path, const Settings& settings) {
  if (!settings.database_folder.empty() && holds_database(settings.database_folder)) return true;
  llvm::SmallString<256> home;
  if (llvm::sys::path::user_config_directory(home) &&
      names_database(std::string(home) + "/clangd/config.yaml")) {
    return true;
  }
  return llvm::any_of(paths::ancestors(paths::parent(path)), [](const std::string& folder) {
    return holds_database(folder) || names_database(folder + "/.clangd");
  });
}

std::vector<std::string> command_for_clangd(const std::string& path, const project::UnitPlan& unit,
                                            const Settings& settings) {
  std::vector<std::string> command{"clang++"};
  llvm::append_range(command, unit.flags.arguments());
  // Ahead of the system's folders, which may hold another LibTorch.
  command.insert(command.end(), {"-isystem", unit.libtorch + project::kTorchApiFolder});
  if (unit.libtorch != "/usr/include") command.insert(command.end(), {"-isystem", unit.libtorch});
  // Without the unit's path, since clangd reads CUDA as CUDA and needs no stand-in for it.
  const driver::LibraryArguments libraries(settings.installation);
  llvm::append_range(command, libraries.for_unit({.libtorch = unit.libtorch}));
  llvm::append_range(command, settings.fallback_flags);
  if (project::is_cuda_file(path)) {
    command.emplace_back("-xcuda");
  } else if (project::role_of(path) == project::FileRole::kHeader) {
    command.emplace_back("-xc++-header");
  }
  return command;
}

}  // namespace trainlint::lsp
