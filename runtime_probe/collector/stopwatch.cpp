#include "runtime_probe/collector/stopwatch.h"

#include <algorithm>

#include "runtime_probe/collector/cuda_driver.h"

namespace trainlint::probe {
namespace {

// An event costs the host some time, which must vanish in a lap. Only the first laps are shorter,
// so that a short run has several, and those of a long run grow, so that it holds few events.
constexpr uint64_t kUsualLapNs = 50'000'000;

uint64_t lap_length(uint64_t elapsed) {
  return std::max(std::min(elapsed / 2, kUsualLapNs), elapsed / 200);
}

}  // namespace

void Stopwatch::on_step(uint64_t now, bool is_end) {
  if (marks_.empty() || is_end ||
      now - marks_.back().time >= lap_length(now - marks_.front().time)) {
    marks_.push_back({steps_, now, cuda_driver::record_event()});
  }
  ++steps_;
}

void Stopwatch::write_laps(EventLog& log) {
  std::vector<protocol::Record> laps;
  for (size_t index = 1; index < marks_.size(); ++index) {
    const Mark& from = marks_[index - 1];
    const Mark& to = marks_[index];
    if (const auto duration = cuda_driver::time_between(from.event, to.event)) {
      laps.push_back(
          {.type = protocol::RecordType::kLap, .end = *duration, .size = to.step - from.step});
    }
  }
  // Laps with gaps between them could miss the slow steps.
  if (laps.size() + 1 == marks_.size()) {
    log.append_all(laps);
  }
}

}  // namespace trainlint::probe
