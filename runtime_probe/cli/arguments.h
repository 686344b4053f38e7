#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime_probe/launcher/record.h"

namespace trainlint::probe {

struct ReportOptions {
  std::vector<std::filesystem::path> traces;
  std::optional<std::filesystem::path> findings;
  std::optional<std::filesystem::path> output;
  std::string format = "text";
  std::string fail_on = "warning";
};

struct DiffOptions {
  std::filesystem::path first;
  std::filesystem::path second;
};

/// For --help and --version.
struct PrintText {
  std::string text;
};

using Invocation = std::variant<PrintText, RecordOptions, ReportOptions, DiffOptions>;

/// `arguments` start with the program's name. Throws Error.
Invocation parse_arguments(std::vector<std::string> arguments);

}  // namespace trainlint::probe
