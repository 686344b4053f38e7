#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "runtime_probe/launcher/record.h"
#include "runtime_probe/trace/trace.h"

// Runs commands for a caller that runs many: they read nothing, their output is kept from the
// user, and they have a time limit. The caller handles its own signals.
namespace trainlint::probe {

struct Supervision {
  std::chrono::duration<double> time_limit{0};
  /// Called several times a second. The command is ended if it returns false.
  std::function<bool()> goes_on;
};

struct Ending {
  enum class Kind : uint8_t { kWell, kFailed, kTimedOut, kCancelled };

  Kind kind = Kind::kWell;
  std::string cause;   ///< Of a failure: "exited with code 1".
  std::string output;  ///< The end of standard output and error.
};

Ending run_quietly(const std::vector<std::string>& command, const Supervision& supervision);

struct QuietRun {
  Ending ending;
  Trace trace;
  /// For each warm-up step of the first rank, as RawLog::values.
  std::vector<std::vector<double>> values;
  /// The executables that made steps, and their libraries but the system's, LibTorch's and CUDA's.
  std::vector<std::filesystem::path> binaries;
};

struct Conditions {
  unsigned seed = 1;  ///< Replaces the seeds of LibTorch's generators.
  bool reads_values = false;
  std::map<std::string, std::string> variables;
};

/// Records the command until its window has closed, and then ends it. Writes no trace file.
/// The command's output goes to a terminal of its own.
QuietRun record_quietly(const RecordOptions& options, const Conditions& conditions,
                        const Supervision& supervision);

}  // namespace trainlint::probe
