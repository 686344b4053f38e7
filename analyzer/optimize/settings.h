#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace trainlint::optimize {

/// The lowest that may be tried.
enum class Precision : uint8_t { kKeep, kTf32, kBf16 };

struct Settings {
  std::string build;  ///< For the shell.
  std::vector<std::string> command;
  std::string boundary = "auto";
  Precision precision = Precision::kBf16;
  std::optional<double> budget_seconds;
  std::string patch = "trainlint.patch";
  bool apply = false;
};

}  // namespace trainlint::optimize
