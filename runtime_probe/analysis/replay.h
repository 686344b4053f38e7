#pragma once

#include <cstddef>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "runtime_probe/analysis/run.h"
#include "runtime_probe/analysis/waits.h"

namespace trainlint::probe {

/// What is left of the host's time for a call and on the way to it.
struct Retiming {
  double dispatch = 1;  ///< A share of the time in LibTorch and the driver.
  double own_work = 1;  ///< A share of a long stretch of the program's own work before it.
  Nanoseconds added = 0;
};

/// A fix, as its effect on the calls of the timed steps.
struct Edit {
  std::set<const Call*> unblocked;  ///< The host goes on at once.
  std::set<const Call*> removed;    ///< Neither the call nor its GPU work happens.
  std::unordered_map<const Call*, Retiming> retimed;
  std::unordered_map<const GpuEvent*, Nanoseconds> durations;  ///< In place of the recorded ones.
  std::unordered_map<const GpuEvent*, Nanoseconds> spacings;   ///< Likewise, the pauses before.

  void remove_waits(std::span<const Wait> waits);
};

/// Plays the timed steps again on a model of the host and the GPU's queues. Removing a wait then
/// gains only the GPU idle time that the host could have filled by running ahead, up to the next
/// wait; removing a kernel gains only where the GPU is what the step waits for.
class Replay {
 public:
  explicit Replay(const Run& run);

  /// The step as it would be without the probe.
  [[nodiscard]] double step_ms() const { return step_ms_; }
  /// With all GPU work taking `stretch` times as long.
  [[nodiscard]] double step_ms(const Edit& edit, double stretch = 1) const;
  /// How much longer the edited step takes because a busier GPU reaches its power limit.
  [[nodiscard]] double throttling_ms(const Edit& edit) const;
  /// Below 0 for an edit that costs time.
  [[nodiscard]] double gain_ms(const Edit& edit) const;
  [[nodiscard]] double saving_ms(const Edit& edit) const;

  /// The host's own time per step: making CUDA calls, and in long stretches without any.
  [[nodiscard]] double launching_ms() const { return launching_ms_; }
  [[nodiscard]] double other_host_ms() const { return other_host_ms_; }

 private:
  /// For each stream, how many of its items were done.
  using Progress = std::vector<size_t>;

  struct Work {
    const GpuEvent* item = nullptr;
    size_t stream = 0;
    Progress after;
    Nanoseconds latency = 0;  ///< From the call's start, on an idle GPU.
    Nanoseconds spacing = 0;  ///< From the item before it, on a busy one.
  };

  struct Node {
    const Call* call = nullptr;
    Nanoseconds lead_in = 0;   ///< The host's time since the previous call.
    Nanoseconds own_work = 0;  ///< The part of that which was no dispatching.
    Nanoseconds cost = 0;      ///< Its time in the call; if it blocks, after the GPU is done.
    bool blocks = false;
    Progress waits_for;
    std::vector<Work> work;
  };

  class Builder;
  class Player;

  std::vector<Node> nodes_;
  size_t streams_ = 0;
  Steps steps_;
  Power power_;
  Nanoseconds usual_cost_ = 0;
  double step_ms_ = 0;
  double launching_ms_ = 0;
  double other_host_ms_ = 0;
};

}  // namespace trainlint::probe
