#include "runtime_probe/analysis/memory.h"

#include <algorithm>
#include <vector>

#include "runtime_probe/analysis/median.h"

namespace trainlint::probe {

std::optional<Memory> gpu_memory(const Process& process) {
  Memory memory;
  std::vector<uint64_t> held;
  for (const Step& step : process.steps) {
    if (step.phase != Phase::kWarmup && step.peak_bytes > 0) {
      memory.peak = std::max(memory.peak, static_cast<double>(step.peak_bytes));
      memory.reserved = std::max(memory.reserved, static_cast<double>(step.reserved_bytes));
      held.push_back(step.held_bytes);
    }
  }
  if (held.empty()) {
    return std::nullopt;
  }
  // Over half the steps at a time, so that batches of varying size do not count as growth.
  const size_t distance = held.size() / 2;
  std::vector<int64_t> changes;
  for (size_t index = 0; distance > 0 && index + distance < held.size(); ++index) {
    changes.push_back(static_cast<int64_t>(held[index + distance] - held[index]));
  }
  if (!changes.empty() && std::ranges::min(changes) > 0) {
    memory.growth = static_cast<double>(median(changes)) / static_cast<double>(distance);
  }
  return memory;
}

}  // namespace trainlint::probe
