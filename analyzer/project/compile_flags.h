#pragma once

#include <map>
#include <string>
#include <vector>

namespace trainlint::project {

/// LibTorch 2.14 needs C++20, and older code nearly always parses as C++20 too.
inline constexpr unsigned kOldestStandard = 20;

/// Macros by name, which for a function-like macro includes its parameters.
using Macros = std::map<std::string, std::string>;
/// A key of `Macros` without its parameters.
inline std::string macro_name(const std::string& key) { return key.substr(0, key.find('(')); }

/// The part of a compile command that decides what the code means. Nothing else reaches Clang, so
/// no command can make it load a plugin, run a program or write a file.
struct CompileFlags {
  std::vector<std::string> quote_folders;
  std::vector<std::string> include_folders;
  std::vector<std::string> system_folders;
  std::vector<std::string> forced_includes;
  Macros macros;
  unsigned standard = kOldestStandard;  ///< The one to parse with.
  unsigned declared_standard = 0;       ///< The one that the build asks for; 0 if it names none.

  /// Reads g++, clang, nvcc or cl arguments, with paths and response files relative to `folder`.
  /// Returns the response files that could not be read.
  std::vector<std::string> add(const std::vector<std::string>& arguments,
                               const std::string& folder);
  void declare_standard(unsigned year);
  /// As command-line arguments for Clang.
  [[nodiscard]] std::vector<std::string> arguments() const;
};

/// Splits a command line as a POSIX shell would, without expanding anything.
std::vector<std::string> split_command(const std::string& command);

/// 17 for "17" or "1z", and so on. C++98 counts as 3, and an unknown name as 0.
unsigned standard_named(std::string_view year);

}  // namespace trainlint::project
