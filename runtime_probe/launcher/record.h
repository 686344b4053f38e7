#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime_probe/launcher/spool.h"

namespace trainlint::probe {

struct RecordOptions {
  std::vector<std::string> command;
  std::filesystem::path output = "trainlint.trace";
  uint64_t warmup_steps = 5;
  uint64_t timed_steps = 30;
  std::chrono::milliseconds duration = std::chrono::seconds(60);
  std::chrono::milliseconds least_duration{0};  ///< More steps are timed until this has passed.
  std::string boundary = "auto";                ///< As parse_step_mark reads it.
  bool stopwatch = false;                       ///< Take the step's time and nothing else.
  int runs = 1;                                 ///< Of the command, for the stopwatch.
  bool stop_after_window = false;
  bool output_to_stderr = false;  ///< For a caller whose own output is read by a program.
};

/// The defaults of `trainlint-probe time`.
RecordOptions stopwatch_options();

/// What puts the collector into a command. Throws Error.
std::map<std::string, std::string> collector_variables(const RecordOptions& options,
                                                       const Spool& spool);

struct Recording {
  int status = 0;  ///< The command's wait status; success if the probe ended it.
  std::optional<std::filesystem::path> trace;
};

/// Runs the command under the collector and writes its trace as soon as the window has closed.
/// Throws Error only before the command has started; later trouble goes to standard error.
Recording record(const RecordOptions& options);

}  // namespace trainlint::probe
