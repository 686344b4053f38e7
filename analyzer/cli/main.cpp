#include <exception>

#include "analyzer/cli/commands.h"
#include "analyzer/cli/idle_options.h"
#include "analyzer/cli/manual.h"
#include "analyzer/cli/terminal.h"

namespace trainlint::cli {
namespace {

int run(const Options& options) {
  if (!options.quiet) {
    for (const std::string& notice : notices_on_idle_options(options))
      print_to_stderr("note: " + notice + "\n");
  }
  switch (options.command) {
    case Command::kLint:
    case Command::kConfirm:
      return run_lint(options);
    case Command::kOptimize:
      return run_optimize(options);
    case Command::kRules:
      return list_rules(options);
    case Command::kExplain:
      return explain_rule(options);
    case Command::kDoctor:
      return run_doctor(options);
    case Command::kGenerate:
      print(generate(options.generated));
      break;
    case Command::kPrint:
      print(options.printed);
      break;
  }
  return kExitClean;
}

}  // namespace
}  // namespace trainlint::cli

int main(int argc, char** argv) {
  namespace cli = trainlint::cli;
  try {
    return cli::run(cli::parse_arguments({argv + 1, argv + argc}));
  } catch (const std::exception& error) {
    cli::print_to_stderr(std::string("trainlint: error: ") + error.what() + "\n");
    return cli::kExitTrouble;
  }
}
