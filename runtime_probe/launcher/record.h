#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace trainlint::probe {

struct RecordOptions {
  std::vector<std::string> command;
  std::filesystem::path output = "trainlint.trace";
  uint64_t warmup_steps = 5;
  uint64_t timed_steps = 30;
  std::chrono::milliseconds duration = std::chrono::seconds(60);
  bool stop_after_window = false;
};

/// Runs the command under the collector and writes its trace as soon as the window has closed.
/// Returns the command's wait status, or success if the probe ended it. Throws Error only before
/// the command has started; later trouble goes to standard error.
int record(const RecordOptions& options);

}  // namespace trainlint::probe
