#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/optimize/settings.h"
#include "analyzer/pipeline/lint.h"
#include "runtime_probe/cli/command_line.h"
#include "runtime_probe/launcher/record.h"

namespace trainlint::cli {

enum class Command : uint8_t {
  kLint,
  kConfirm,
  kOptimize,
  kRules,
  kExplain,
  kDoctor,
  kGenerate,
  kPrint
};

struct Options {
  Command command = Command::kLint;
  pipeline::Request request;              ///< Its paths are the operands of any command.
  std::vector<std::string_view> applied;  ///< The long name of each option that was used.
  std::vector<std::string_view> ignored;  ///< And of those that only other commands have.
  std::string format = "text";
  std::string fail_on = "warning";
  std::string colour = "auto";
  std::string trace;
  std::optional<double> min_saving;  ///< A share of the step.
  probe::RecordOptions record;       ///< For `confirm`.
  optimize::Settings optimize;
  std::string new_baseline;
  std::string generated;
  std::string printed;  ///< The help or the version.
  bool fix = false;
  bool unsafe_fixes = false;
  bool diff = false;
  bool strict = false;
  bool groups = true;
  bool verbose = false;
  bool quiet = false;
  bool dump_ir = false;
};

/// The commands and options, for parsing, --help, the man page and shell completion. They write
/// to `options`.
command_line::Program describe_program(Options& options);

/// Throws Error for a wrong call.
Options parse_arguments(const std::vector<std::string>& arguments);

}  // namespace trainlint::cli
