#pragma once

#include <cstdint>
#include <string_view>

// Everything that the analysis takes from a name outside LibTorch, the standard library's
// containers and the clocks. These are other libraries' functions, whose headers are often missing.
// docs/architecture.md lists them for users.
namespace trainlint::analysis {

enum class Convention : uint8_t {
  kRestarts,           ///< Starts an environment, a meter or a stopwatch anew.
  kRegistersCallback,  ///< A library's own loop will call what it is given.
  kSleeps,
  kReadsOtherTimer,  ///< Reads CUDA events or a library's stopwatch.
  kWritesArguments,  ///< Through references.
  kFormats,
  kPrints,
  kDrawsRandom,
  kTouchesMemory,   ///< Reads or writes, on the host, through the pointers that it is given.
  kReportsFailure,  ///< What a failed check streams its message into.
};

/// Whether a function, method, class or variable follows the convention. Only the last part of a
/// qualified name counts, and it must match whole.
bool follows(std::string_view name, Convention convention);

/// Whether the source is named, or filed, as build systems expect a test to be.
bool is_test_file(std::string_view path);

/// The words of logging macros, as glog, Abseil, GoogleTest and ROS spell them.
enum class MacroWord : uint8_t {
  kChecks,
  kLogs,
  kThrottles,
  kTestsFirst,   ///< Its first argument is a condition.
  kTestsSecond,  ///< Its second is, after the severity.
};

/// Whether such a word stands between the underscores of the macro's name.
bool has_word(std::string_view macro, MacroWord word);

}  // namespace trainlint::analysis
