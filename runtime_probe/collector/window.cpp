#include "runtime_probe/collector/window.h"

#include <algorithm>
#include <limits>

namespace trainlint::probe {
namespace {

constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();
constexpr uint64_t kDetailSteps = 2;
constexpr uint64_t kMinPatienceNs = 5'000'000'000;
// After CUPTI has started, short steps take about this long to find their pace.
constexpr uint64_t kSettleNs = 50'000'000;

uint64_t lead_steps(uint64_t timed_steps) { return std::clamp<uint64_t>(timed_steps / 3, 1, 20); }

}  // namespace

Window::Window(const WindowSettings& settings) {
  if (settings.stopwatch) {
    stages_ = {
        {Phase::kWarmup, settings.warmup_steps, kNoLimit},
        {Phase::kSettle, 1, kNoLimit},
        {Phase::kPlain, settings.timed_steps, settings.duration_ns, settings.least_duration_ns}};
    return;
  }
  // Detail comes before the timed steps, so that a run cut short has what explains them.
  const uint64_t lead = lead_steps(settings.timed_steps);
  stages_ = {{Phase::kWarmup, settings.warmup_steps, kNoLimit},
             {Phase::kPlain, lead, settings.duration_ns / 4},
             {Phase::kSettle, 1, kNoLimit},
             {Phase::kDetail, kDetailSteps, settings.duration_ns / 4},
             {Phase::kSettle, lead, kSettleNs},
             {Phase::kTimed, settings.timed_steps, settings.duration_ns}};
}

Phase Window::start_step(uint64_t now) {
  if (step_start_ != 0) {
    longest_step_ = std::max(longest_step_, now - step_start_);
  }
  step_start_ = now;
  for (; stage_ < stages_.size(); ++stage_, steps_in_stage_ = 0) {
    const Stage& stage = stages_.at(stage_);
    if (steps_in_stage_ == 0) {
      stage_start_ = now;
    }
    const uint64_t elapsed = now - stage_start_;
    if ((steps_in_stage_ < stage.steps || elapsed < stage.least_duration_ns) &&
        elapsed <= stage.duration_ns) {
      ++steps_in_stage_;
      return stage.phase;
    }
  }
  return Phase::kClosed;
}

uint64_t Window::deadline() const {
  const uint64_t limit = stage_start_ + stages_.back().duration_ns;
  return std::max(limit, step_start_ + std::max(kMinPatienceNs, 4 * longest_step_));
}

}  // namespace trainlint::probe
