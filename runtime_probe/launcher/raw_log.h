#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "runtime_probe/trace/trace.h"

namespace trainlint::probe {

/// A collector's log, decoded but not yet symbolized.
struct RawLog {
  struct Module {
    std::filesystem::path path;
    uint64_t begin = 0;
    uint64_t end = 0;
    uint64_t bias = 0;
  };

  Process process;              ///< Its stacks have callees, and no frames.
  std::vector<Module> modules;  ///< The executable first.
  std::vector<std::vector<uint64_t>> return_addresses{1};  ///< One list for each stack.
  /// For each step from the first, its losses; or the mean and deviation of its last layer's
  /// result.
  std::vector<std::vector<double>> values;
  std::string gpu_uuid;
  uint64_t origin = 0;         ///< The collector's clock at time 0.
  bool window_closed = false;  ///< Whether the steps ran to the window's end.
};

/// Keeps everything before a cut.
RawLog decode_log(std::string_view bytes);

}  // namespace trainlint::probe
