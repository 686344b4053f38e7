#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime_probe/cli/command_line.h"
#include "runtime_probe/launcher/record.h"

namespace trainlint::probe {

struct ReportOptions {
  std::vector<std::filesystem::path> traces;
  std::optional<std::filesystem::path> findings;
  std::optional<std::filesystem::path> output;
  std::string format = "text";
  std::string fail_on = "warning";
  std::optional<double> min_saving;
};

struct DiffOptions {
  std::filesystem::path first;
  std::filesystem::path second;
  std::optional<double> fail_over;  ///< A share of the first run's step.
};

/// For --help and --version.
struct PrintText {
  std::string text;
};

using Invocation = std::variant<PrintText, RecordOptions, ReportOptions, DiffOptions>;

/// `arguments` start with the program's name. Throws Error.
Invocation parse_arguments(const std::vector<std::string>& arguments);

/// The options that choose which steps are recorded. They write to `record`.
std::vector<command_line::Option> window_options(RecordOptions& record);

command_line::Option min_saving_option(std::optional<double>& share);

}  // namespace trainlint::probe
