#include "runtime_probe/analysis/replay.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "runtime_probe/analysis/median.h"
#include "runtime_probe/analysis/overhead.h"

namespace trainlint::probe {
namespace {

// A slow launch whose work starts this much later was held up by a full queue.
constexpr Nanoseconds kBacklog = 1'000'000;
// Work that starts this soon after the work before it may have been queued already.
constexpr Nanoseconds kMaxSpacing = 4'000;
// The pause between two queued kernels on an H200, for a run whose queue is always empty.
constexpr Nanoseconds kPresumedSpacing = 1'300;
// Of its limit, what a GPU draws with its clocks up and nothing to do.
constexpr double kIdlePowerShare = 0.15;

Nanoseconds duration_after(const Edit& edit, const GpuEvent& work) {
  const auto edited = edit.durations.find(&work);
  return edited != edit.durations.end() ? edited->second : work.end - work.begin;
}

Nanoseconds scaled(Nanoseconds time, double factor) {
  return std::llround(factor * static_cast<double>(time));
}

}  // namespace

void Edit::remove_waits(std::span<const Wait> waits) {
  for (const Wait& wait : waits) {
    unblocked.insert({wait.first, wait.last});
  }
}

/// Splits the recorded times into those that a fix leaves alone and those spent waiting.
class Replay::Builder {
 public:
  Builder(const Run& run, const ProbeCost& probe_cost, Replay& replay)
      : run_(run), replay_(replay), probe_cost_(probe_cost) {}

  void build() {
    replay_.nodes_.clear();
    measure_usual_times();
    const Steps& steps = run_.timed();
    Nanoseconds previous_end = run_.process().steps[steps.first].begin;
    for (const Call& call : steps.calls) {
      if (call.in_step) {
        add(call, previous_end);
        previous_end = std::max(previous_end, call.event->end);
      }
    }
    // From the last call to the end of the last step.
    const Nanoseconds end = run_.process().steps[steps.first + steps.count - 1].end;
    replay_.nodes_.push_back({.lead_in = host_time(previous_end, end, 0)});
    replay_.streams_ = ends_.size();
    replay_.launching_ms_ = steps.ms_per_step(launching_);
    replay_.other_host_ms_ = steps.ms_per_step(other_);
  }

 private:
  void measure_usual_times() {
    std::vector<Nanoseconds> costs;
    std::vector<Nanoseconds> latencies;
    std::vector<Nanoseconds> spacings;
    Nanoseconds busy_until = 0;
    for (const Call& call : run_.timed().calls) {
      if (call.event->kind != HostKind::kLaunch || call.work.empty()) {
        continue;
      }
      const GpuEvent& item = *call.work.front();
      costs.push_back(call.event->end - call.event->begin);
      if (busy_until > call.event->end + kMaxSpacing) {
        spacings.push_back(std::max<Nanoseconds>(0, item.begin - busy_until));
      } else if (busy_until < call.event->begin && item.begin - busy_until > kMaxSpacing) {
        latencies.push_back(item.begin - call.event->begin);
      }
      busy_until = std::max(busy_until, item.end);
    }
    // The lower quartile: with a full queue, most launches may be held up.
    const Nanoseconds middle = median(costs);
    std::erase_if(costs, [&](Nanoseconds cost) { return cost > middle; });
    replay_.usual_cost_ = median(costs);
    usual_latency_ = latencies.empty() ? replay_.usual_cost_ : median(latencies);
    usual_spacing_ = spacings.empty() ? kPresumedSpacing : std::min(median(spacings), kMaxSpacing);
    for (const HostEvent& event : run_.process().host) {
      if (event.kind == HostKind::kBackward || event.kind == HostKind::kUpdate) {
        library_spans_.push_back(&event);
      }
    }
  }

  void add(const Call& call, Nanoseconds previous_end) {
    const HostEvent& event = *call.event;
    const Nanoseconds overhead = call.in_backward ? probe_cost_.in_backward : probe_cost_.ordinary;
    const Nanoseconds other_before = other_;
    Node node{.call = &call,
              .lead_in = host_time(previous_end, event.begin, overhead / 2),
              .cost = event.end - event.begin,
              .blocks = blocks(run_, call)};
    node.own_work = other_ - other_before;
    for (const GpuEvent* item : call.work) {
      node.work.push_back(add_work(event, *item, node.blocks));
    }
    if (node.blocks) {
      node.waits_for = progress_at(event.end);
      node.cost = event.end - std::max(event.begin, latest_end(node.waits_for));
    } else if (!call.work.empty() && call.work.front()->begin - event.end > kBacklog &&
               node.cost > 4 * replay_.usual_cost_) {
      node.cost = replay_.usual_cost_;
    }
    node.cost = std::max<Nanoseconds>(0, node.cost - (overhead / 2));
    launching_ += node.cost;
    replay_.nodes_.push_back(std::move(node));
  }

  /// An item is taken to depend on everything queued before it that had ended by its start.
  Work add_work(const HostEvent& call, const GpuEvent& item, bool call_blocks) {
    const size_t stream =
        stream_numbers_.try_emplace({item.device, item.stream}, ends_.size()).first->second;
    ends_.resize(stream_numbers_.size());
    Work work{.item = &item, .stream = stream, .after = progress_at(item.begin)};
    work.after[stream] = ends_[stream].size();
    const Nanoseconds ready = latest_end(work.after);
    const Nanoseconds latency = std::max<Nanoseconds>(0, item.begin - call.begin);
    const Nanoseconds pause = item.begin - ready;
    const bool queued = ready > (call_blocks ? call.begin : call.end);
    // Launches that just keep up with the GPU leave short pauses too, but the host sets those.
    work.spacing = queued ? pause : std::min(pause, usual_spacing_);
    // At the start, the work that it queued behind is from before the timed steps.
    const bool followed = queued || pause <= kMaxSpacing || ready == 0;
    work.latency = followed ? std::min(latency, usual_latency_) : latency;
    ends_[stream].push_back(item.end);
    return work;
  }

  /// The host's time between two calls, which it books as launching or as other work.
  Nanoseconds host_time(Nanoseconds begin, Nanoseconds end, Nanoseconds overhead) {
    const Nanoseconds time = std::max<Nanoseconds>(0, end - begin - overhead);
    Nanoseconds outside = time;
    auto span = std::ranges::partition_point(
        library_spans_, [&](const HostEvent* event) { return event->end < begin; });
    for (; span != library_spans_.end() && (*span)->begin < end; ++span) {
      outside -=
          std::max<Nanoseconds>(0, std::min(end, (*span)->end) - std::max(begin, (*span)->begin));
    }
    const Nanoseconds other = outside > kLongStretch ? outside : 0;
    other_ += other;
    launching_ += time - other;
    return time;
  }

  [[nodiscard]] Progress progress_at(Nanoseconds time) const {
    Progress progress;
    for (const auto& ends : ends_) {
      progress.push_back(std::ranges::upper_bound(ends, time) - ends.begin());
    }
    return progress;
  }

  [[nodiscard]] Nanoseconds latest_end(const Progress& progress) const {
    Nanoseconds latest = 0;
    for (size_t stream = 0; stream < progress.size(); ++stream) {
      latest = std::max(latest, progress[stream] > 0 ? ends_[stream][progress[stream] - 1] : 0);
    }
    return latest;
  }

  const Run& run_;
  Replay& replay_;
  const ProbeCost probe_cost_;
  Nanoseconds usual_latency_ = 0;
  Nanoseconds usual_spacing_ = 0;
  Nanoseconds launching_ = 0;
  Nanoseconds other_ = 0;
  std::vector<const HostEvent*> library_spans_;
  std::map<std::pair<uint32_t, uint32_t>, size_t> stream_numbers_;
  std::vector<std::vector<Nanoseconds>> ends_;
};

class Replay::Player {
 public:
  Player(const Replay& replay, const Edit& edit, double stretch)
      : replay_(replay), edit_(edit), stretch_(stretch), ends_(replay.streams_, {0}) {}

  /// Plays all the steps once more, and returns how long that took.
  Nanoseconds play() {
    const Nanoseconds host_before = host_;
    const Nanoseconds gpu_before = gpu_;
    for (auto& ends : ends_) {
      ends = {ends.back()};
    }
    for (const Node& node : replay_.nodes_) {
      if (edit_.removed.contains(node.call)) {
        skip(node);
      } else {
        perform(node);
      }
    }
    return std::max(host_ - host_before, gpu_ - gpu_before);
  }

 private:
  void skip(const Node& node) {
    host_ += std::max<Nanoseconds>(0, node.lead_in - (2 * replay_.usual_cost_));
    for (const Work& work : node.work) {
      ends_[work.stream].push_back(ends_[work.stream].back());
    }
  }

  void perform(const Node& node) {
    const auto retimed = edit_.retimed.find(node.call);
    const Retiming host = retimed != edit_.retimed.end() ? retimed->second : Retiming{};
    host_ += scaled(node.own_work, host.own_work) +
             scaled(node.lead_in - node.own_work, host.dispatch) + host.added;
    for (const Work& work : node.work) {
      const auto edited = edit_.spacings.find(work.item);
      const Nanoseconds spacing = edited != edit_.spacings.end() ? edited->second : work.spacing;
      const Nanoseconds begin = std::max(host_ + work.latency, reached(work.after) + spacing);
      const Nanoseconds end = begin + scaled(duration_after(edit_, *work.item), stretch_);
      ends_[work.stream].push_back(end);
      gpu_ = std::max(gpu_, end);
    }
    if (edit_.unblocked.contains(node.call)) {
      // What replaces a read, such as a sum on the GPU, is a launch too.
      host_ += node.work.empty() ? 0 : replay_.usual_cost_;
    } else {
      host_ = std::max(host_, reached(node.waits_for)) + scaled(node.cost, host.dispatch);
    }
  }

  [[nodiscard]] Nanoseconds reached(const Progress& progress) const {
    Nanoseconds time = 0;
    for (size_t stream = 0; stream < progress.size(); ++stream) {
      time = std::max(time, ends_[stream][progress[stream]]);
    }
    return time;
  }

  const Replay& replay_;
  const Edit& edit_;
  double stretch_;
  /// For each stream, when the previous round's work ended, and then each item of this round.
  std::vector<std::vector<Nanoseconds>> ends_;
  Nanoseconds host_ = 0;
  Nanoseconds gpu_ = 0;
};

Replay::Replay(const Run& run) : steps_(run.timed()), power_(run.process().power) {
  if (steps_.count > 0) {
    Builder(run, {}, *this).build();
    Builder(run, probe_cost_per_call(run, launching_ms_ + other_host_ms_), *this).build();
    step_ms_ = step_ms({});
  }
}

double Replay::step_ms(const Edit& edit, double stretch) const {
  Player player(*this, edit, stretch);
  player.play();  // Fills the queues, so that the next round is the steady state.
  return steps_.ms_per_step(player.play());
}

double Replay::throttling_ms(const Edit& edit) const {
  const double idle_watts = kIdlePowerShare * power_.limit_watts;
  double all_work = 0;
  double kept_work = 0;
  for (const Call& call : steps_.calls) {
    all_work += to_ms(call.gpu_time());
    for (const GpuEvent* work : call.work) {
      kept_work += edit.removed.contains(&call) ? 0 : to_ms(duration_after(edit, *work));
    }
  }
  if (idle_watts <= 0 || power_.watts <= idle_watts || all_work <= 0) {
    return 0;
  }
  const double edited_ms = std::max(step_ms(edit), 1e-6);
  const double wanted =
      (power_.watts - idle_watts) * (kept_work / all_work) * step_ms() / edited_ms;
  const double allowed = std::max(power_.limit_watts, power_.watts) - idle_watts;
  // Voltage follows the clock, so power goes with the cube of speed.
  return wanted > allowed ? step_ms(edit, std::cbrt(wanted / allowed)) - edited_ms : 0;
}

double Replay::gain_ms(const Edit& edit) const {
  return step_ms() - step_ms(edit) - throttling_ms(edit);
}

double Replay::saving_ms(const Edit& edit) const { return std::max(0.0, gain_ms(edit)); }

}  // namespace trainlint::probe
