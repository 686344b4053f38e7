#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analyzer/pipeline/lint.h"

namespace trainlint::cli {

enum class Command : uint8_t { kLint, kConfirm, kRules, kExplain, kGenerate, kHelp, kVersion };

struct Options {
  Command command = Command::kLint;
  pipeline::Request request;            ///< Its paths are the operands of any command.
  std::vector<std::string_view> given;  ///< The long name of each option that was used.
  std::string format = "text";
  std::string fail_on = "warning";
  std::string colour = "auto";
  std::string trace;
  std::vector<std::string> record_arguments;  ///< For the probe, from `confirm`.
  std::string new_baseline;
  std::string generated;
  bool fix = false;
  bool unsafe_fixes = false;
  bool diff = false;
  bool strict = false;
  bool groups = true;
  bool verbose = false;
  bool quiet = false;
  bool dump_ir = false;
};

/// One row of the table behind parsing, --help, the man page and shell completion.
struct Option {
  std::string_view name;
  std::string_view short_name;
  std::string_view value;  ///< A placeholder, or the choices joined by '|'; empty for a switch.
  std::string_view help;
  void (*apply)(Options&, const std::string& value);
};
std::span<const Option> all_options();

/// Throws Error for a wrong call.
Options parse_arguments(const std::vector<std::string>& arguments);

}  // namespace trainlint::cli
