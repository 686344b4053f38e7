#include <csignal>
#include <string_view>
#include <tuple>

#include "analyzer/cli/commands.h"
#include "analyzer/cli/terminal.h"
#include "analyzer/fix/build_safety.h"
#include "analyzer/optimize/formats.h"
#include "analyzer/optimize/optimize.h"
#include "analyzer/support/error.h"

namespace trainlint::cli {
namespace {

report::Report lint(const pipeline::Request& request) {
  fix::Projects projects(request);
  return fix::lint_with_buildable_fixes(request, projects);
}

optimize::Result measure(const Options& options) {
  // It is said even with --quiet, since a run may overwrite a checkpoint that the user needs.
  print_to_stderr(
      "trainlint will edit your sources and build them several times, and run the program many "
      "times\n"
      "and stop it early. Each run may overwrite the program's checkpoints and logs. Ctrl-C is "
      "safe.\n");
  optimize::Progress progress([&](std::string_view line) {
    if (!options.quiet) print_to_stderr(line);
  });
  return optimize::optimize(options.request, options.optimize, lint, progress);
}

}  // namespace

int run_optimize(Options options) {
  optimize::Settings& settings = options.optimize;
  if (options.request.paths.empty() || settings.build.empty() || settings.command.empty()) {
    throw Error(
        "name the sources, the build and a command, as in \"trainlint optimize src --build='cmake "
        "--build build' -- ./build/train\"");
  }
  settings.boundary = options.record.boundary;
  locate(options.request);
  try {
    const optimize::Result result = measure(options);
    print(options.format == "json"   ? optimize::render_json(result)
          : options.format == "html" ? optimize::render_html(result)
                                     : optimize::render_text(result));
  } catch (const optimize::Interrupted& interrupted) {
    // A shell then stops its loop or script too.
    std::ignore = std::signal(interrupted.signal, SIG_DFL);
    std::ignore = std::raise(interrupted.signal);
    return kExitTrouble;
  }
  return kExitClean;
}

}  // namespace trainlint::cli
