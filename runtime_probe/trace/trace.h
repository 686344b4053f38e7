#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime_probe/trace/kinds.h"

namespace trainlint::probe {

/// Counted from the process's first step.
using Nanoseconds = int64_t;

struct Frame {
  std::string file;
  uint32_t line = 0;
  auto operator<=>(const Frame&) const = default;
};

struct Stack {
  /// The user's frames, inlined ones too, innermost first.
  std::vector<Frame> frames;
  /// The LibTorch function that the innermost frame was seen to call: proof that the line ran.
  std::string callee;
  bool makes_node = false;  ///< It was seen to add to an autograd graph.
  bool operator==(const Stack&) const = default;
};

struct Step {
  Phase phase = Phase::kWarmup;
  Nanoseconds begin = 0;
  Nanoseconds end = 0;
  uint32_t thread = 0;
  /// GPU memory, all 0 if unknown: in tensors at the step's end, in tensors at its peak, and taken
  /// from the driver.
  uint64_t held_bytes = 0;
  uint64_t peak_bytes = 0;
  uint64_t reserved_bytes = 0;
  bool operator==(const Step&) const = default;
};

/// Consecutive steps of the stopwatch, on the GPU's clock.
struct Lap {
  uint32_t steps = 0;
  Nanoseconds duration = 0;
  bool operator==(const Lap&) const = default;
};

struct HostEvent {
  HostKind kind = HostKind::kLaunch;
  uint32_t thread = 0;
  Nanoseconds begin = 0;
  Nanoseconds end = 0;
  uint32_t name = 0;
  uint32_t stack = 0;
  uint32_t correlation = 0;  ///< Shared with the GPU work that the call queued.
  uint32_t origin = 0;       ///< In a backward pass, the stack of the forward call that caused it.
  bool operator==(const HostEvent&) const = default;
};

struct GpuEvent {
  GpuKind kind = GpuKind::kKernel;
  uint32_t device = 0;
  uint32_t stream = 0;
  Nanoseconds begin = 0;
  Nanoseconds end = 0;
  uint32_t name = 0;
  uint32_t correlation = 0;
  uint64_t size = 0;  ///< A kernel's threads; otherwise bytes.
  bool pageable = false;
  bool operator==(const GpuEvent&) const = default;
};

/// The GPU's mean draw during the steps, and its limit. Both are 0 where they are unknown.
struct Power {
  double watts = 0;
  double limit_watts = 0;
  bool operator==(const Power&) const = default;
};

struct Process {
  std::string program;
  std::optional<int> rank;
  std::map<std::string, std::string> versions;  ///< Of the GPU, the driver and libraries.
  std::vector<std::string> problems;
  Power power;
  uint64_t lost_records = 0;
  bool has_debug_info = false;
  std::vector<std::string> names{1};  ///< Entry 0 of both tables means none.
  std::vector<Stack> stacks{1};
  std::vector<Step> steps;  ///< Finished steps. This and the events are in order of `begin`.
  std::vector<HostEvent> host;
  std::vector<GpuEvent> gpu;
  std::string boundary = "backward";  ///< What started the steps, as --boundary spells it.
  /// Set if the stopwatch took it: which run of the command this is. Its plain steps are the timed
  /// ones, and it has no events.
  std::optional<int> stopwatch_run;
  std::vector<Lap> laps;  ///< Empty if the steps have only the host's clock.
  bool operator==(const Process&) const = default;
};

struct Trace {
  std::vector<std::string> command;
  std::vector<std::string> problems;
  /// The text of the files that the stacks name, as it was during the run.
  std::map<std::string, std::string> sources;
  std::vector<Process> processes;
  int world_size = 0;  ///< Of the run, if this is one rank's file.
  bool operator==(const Trace&) const = default;
};

}  // namespace trainlint::probe
