// trainlint-clangd: what an editor runs in place of clangd.

#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "analyzer/lsp/clangd_process.h"
#include "analyzer/lsp/relay.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/spawn.h"
#include "analyzer/support/subprocess.h"

namespace trainlint::lsp {
namespace {

constexpr const char* kHelp =
    R"(Usage: trainlint-clangd [--clangd=PROGRAM] [--no-plugin] [CLANGD_OPTION...]

Runs clangd for an editor, and adds trainlint's findings to its diagnostics.

  --clangd=PROGRAM  The clangd to run (default: $TRAINLINT_CLANGD, else the one on PATH)
  --no-plugin       Do not load trainlint's plugin into clangd; parse each edit separately

Every other option is passed to clangd.
)";

struct Options {
  std::string clangd = environment_variable("TRAINLINT_CLANGD");
  bool may_use_plugin = true;
  bool wants_help = false;
  bool is_session = true;  ///< If not, clangd prints something and ends.
  std::string database_folder;
  std::vector<std::string> clangd_arguments;
};

Options parse_arguments(const std::vector<std::string>& arguments) {
  Options options;
  for (size_t at = 0; at < arguments.size(); ++at) {
    const size_t first = at;
    const auto [option, joined] = llvm::StringRef(arguments[at]).split('=');
    const llvm::StringRef name = option.starts_with("-") ? option.ltrim('-') : "";
    const auto value = [&, joined = joined] {
      return joined.empty() && at + 1 < arguments.size() ? arguments[++at] : joined.str();
    };
    if (name == "clangd") {
      options.clangd = value();
    } else if (name == "no-plugin") {
      options.may_use_plugin = false;
    } else {
      if (name == "compile-commands-dir") options.database_folder = value();
      if (name == "help" || name == "h") options.wants_help = true;
      if (name == "version" || name == "check" || name.starts_with("help-"))
        options.is_session = false;
      for (size_t used = first; used <= at; ++used)
        options.clangd_arguments.push_back(arguments[used]);
    }
  }
  return options;
}

int run(const Options& options) {
  if (options.wants_help) return std::fputs(kHelp, stdout) < 0;
  std::vector<std::string> command{find_clangd(options.clangd)};
  llvm::append_range(command, options.clangd_arguments);
  if (!options.is_session) execute(command);

  Settings settings{.installation = project::Installation::of_this_program(),
                    .working_folder = paths::real("/proc/self/cwd")};
  if (!options.database_folder.empty()) {
    settings.database_folder = paths::join(settings.working_folder, options.database_folder);
  }
  const std::string obstacle = options.may_use_plugin
                                   ? why_no_plugin(command.front(), settings.installation)
                                   : "--no-plugin was given";
  std::optional<PluginServer> plugin;
  if (obstacle.empty()) {
    log(fmt::format("running {} with the plugin", command.front()));
    preload_plugin(settings.installation, plugin.emplace().socket_name());
  } else {
    log(fmt::format("running {} without the plugin: {}", command.front(), obstacle));
  }
  ClangdProcess clangd(command);
  std::signal(SIGPIPE, SIG_IGN);
  Stream editor(STDIN_FILENO, STDOUT_FILENO);
  Relay(editor, clangd.stream(), plugin ? &*plugin : nullptr, std::move(settings)).run();
  return clangd.wait();
}

}  // namespace
}  // namespace trainlint::lsp

int main(int argc, char** argv) {
  namespace lsp = trainlint::lsp;
  try {
    return lsp::run(lsp::parse_arguments({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    lsp::log(std::string("error: ") + error.what());
    return 2;
  }
}
