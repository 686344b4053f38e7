#pragma once

#include <cstdint>
#include <vector>

#include "runtime_probe/collector/event_log.h"

namespace trainlint::probe {

/// Times laps of several steps by events in the program's stream. The host's clock would be wrong
/// where the host runs ahead of the GPU, and waiting for the GPU would change the step.
class Stopwatch {
 public:
  /// Call at the start of each timed step and at the end of the last, on the thread that steps.
  void on_step(uint64_t now, bool is_end);
  /// Waits for the GPU. Writes nothing for a program that stayed on the CPU.
  void write_laps(EventLog& log);

 private:
  struct Mark {
    uint64_t step = 0;
    uint64_t time = 0;
    void* event = nullptr;
  };

  std::vector<Mark> marks_;
  uint64_t steps_ = 0;
};

}  // namespace trainlint::probe
