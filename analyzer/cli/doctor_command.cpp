#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/Support/Program.h>
#include <unistd.h>

#include "analyzer/cli/commands.h"
#include "analyzer/cli/terminal.h"
#include "analyzer/lsp/clangd_process.h"
#include "analyzer/project/configuration.h"
#include "analyzer/project/flag_source.h"
#include "analyzer/support/error.h"
#include "analyzer/support/paths.h"
#include "analyzer/support/subprocess.h"
#include "runtime_probe/launcher/requirements.h"

namespace trainlint::cli {
namespace {

constexpr std::chrono::seconds kPatience{30};

/// Prints a line with what `find` returns or throws. Returns whether it found the part.
bool check(std::string_view part, llvm::function_ref<std::string()> find) {
  const auto say = [&](std::string_view state, std::string_view text) {
    print(fmt::format("  {:8} {:17} {}\n", state, part, text));
  };
  try {
    say("ok", find());
    return true;
  } catch (const std::runtime_error& error) {
    say("missing", error.what());
    return false;
  }
}

/// The one for a header in the working folder, so that the project's settings count.
project::LibTorch libtorch_in_use(const project::Installation& installation) {
  constexpr unsigned kDepthOutsideProjects = 2;
  const std::string folder = paths::real("/proc/self/cwd");
  const std::string header = paths::join(folder, "sample.h");
  project::PlanRequest request{
      .root = project::find_roots({.paths = {header}, .working_folder = folder}).front(),
      .installation = installation};
  project::Root& root = request.root;
  const project::Configuration configuration = project::read_configuration(root.configuration);
  if (!configuration.libtorch.empty()) {
    const auto named = project::libtorch_at(configuration.libtorch, "the configuration");
    if (!named)
      throw Error("{} names {}, which holds none", root.configuration, configuration.libtorch);
    return *named;
  }
  if (!configuration.build_folder.empty()) root.database = configuration.build_folder;
  request.flags = {{configuration.flags, configuration.folder}};
  const project::SourceTree tree = project::scan_tree(
      root.folder, {}, root.is_guessed ? kDepthOutsideProjects : project::kAnyDepth);
  project::FlagSource flags(request, tree);
  const project::UnitPlan unit = flags.unit_for(header);
  if (unit.libtorch.empty()) {
    throw Error("none was found; 'pip install torch', or name its folder in Torch_DIR");
  }
  return flags.libtorch_of(unit);
}

std::string standard_headers(const project::Installation& installation) {
  const ProcessResult result =
      run_process({installation.worker(), "--print-standard-library"}, "", kPatience);
  if (result.exit_code != 0) {
    throw Error("{} does not run; install trainlint again", installation.worker());
  }
  if (result.output.empty()) {
    throw Error(
        "none for C++20; install those of GCC 11 or later, such as Debian's libstdc++-12-dev");
  }
  const bool is_own = paths::is_within(result.output, installation.standard_headers());
  return result.output + (is_own ? " (trainlint's own, as the host has none for C++20)" : "");
}

std::string cache_folder() {
  const project::Cache cache({});
  const std::string entry = cache.path_of("");
  const std::string folder = paths::parent(entry);
  if (entry.empty() || access(folder.c_str(), W_OK) != 0) {
    throw Error("{}; name a folder in TRAINLINT_CACHE_DIR, or every run is as slow as the first",
                cache.problem().empty() ? "there is no folder to write to" : cache.problem());
  }
  return paths::parent(folder);
}

std::string symbolizer() {
  const auto program = llvm::sys::findProgramByName("addr2line");
  if (!program) throw Error("without addr2line a trace has no source lines; install binutils");
  return *program;
}

}  // namespace

int run_doctor(const Options& options) {
  if (!options.request.paths.empty()) {
    throw Error("'doctor' takes no argument; to lint a folder of that name, write ./doctor");
  }
  const auto installation = project::Installation::of_this_program();

  print("For linting:\n");
  std::string libtorch_libraries;
  const bool has_libtorch = check("LibTorch", [&] {
    const auto [folder, version, origin] = libtorch_in_use(installation);
    libtorch_libraries = paths::join(folder, "../lib");
    return fmt::format("{} in {} (from {})", version, folder, origin);
  });
  const bool has_headers =
      check("standard headers", [&] { return standard_headers(installation); });
  check("cache", cache_folder);

  print("For editors:\n");
  check("clangd", [] { return lsp::find_clangd(environment_variable("TRAINLINT_CLANGD")); });

  print("For the probe:\n");
  check("GPU", probe::find_gpus);
  check("CUPTI", [&] { return probe::find_cupti(libtorch_libraries); });
  check("symbolizer", symbolizer);
  return has_libtorch && has_headers ? kExitClean : kExitTrouble;
}

}  // namespace trainlint::cli
