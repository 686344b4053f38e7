#include "analyzer/analysis/facts/timers.h"

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "analyzer/analysis/facts/overlap.h"

namespace trainlint::analysis {
namespace {

/// Climbs out of the helpers round a reading: those that work on no tensor and do not also hold
/// the interval's other end.
TimerEnd visible_end(const Facts& facts, const Reading& reading, const Reading& other) {
  TimerEnd end{reading.site, reading.scope, reading.tick};
  for (ScopeId id = reading.scope; id != 0; id = facts.scope(id).parent) {
    const Scope& scope = facts.scope(id);
    if (!scope.is_call()) continue;
    if (scope.computes || facts.is_inside(other.scope, id) || scope.site.statement == nullptr)
      break;
    end = {scope.site, scope.parent, reading.tick};
  }
  return end;
}

/// Whether the interval spans many passes of a loop that waits on each, so that at most the tail
/// of one pass is missing from it.
bool spans_paced_loop(const Facts& facts, const Reading& start, const Reading& stop) {
  if (stop.queue.paced_loop != 0) {
    const Scope& finished = facts.scope(stop.queue.paced_loop);
    if (finished.begin > start.tick && stop.queue.heavy_launch < finished.end) return true;
  }
  bool restarts_rarely = false;
  for (ScopeId id = start.scope; id != facts.loop_around(start.scope);
       id = facts.scope(id).parent) {
    restarts_rarely = restarts_rarely || facts.scope(id).is_on_interval();
  }
  for (ScopeId id = facts.loop_around(stop.scope); id != 0; id = facts.scope(id).above.loop) {
    const Scope& running = facts.scope(id);
    const bool spans_passes =
        running.begin > start.tick ||
        (start.is_from_earlier_pass && restarts_rarely && id >= facts.loop_around(start.scope));
    if (running.loop().is_paced && spans_passes) return true;
  }
  return false;
}

/// A duration that is compared with a limit only throttles, unless it is one pass's and is shown:
///     if (now() - last_save > 10min) {
///       save();
///     }
bool is_throttle(const Facts& facts, const Duration& duration) {
  const Reading& start = facts.run().readings[duration.start];
  const Reading& stop = facts.run().readings[duration.stop];
  const bool spans_passes =
      start.is_from_earlier_pass || facts.scope(facts.loop_around(stop.scope)).begin > start.tick;
  return duration.is_compared && (spans_passes || !duration.is_shown);
}

const Operation* recorded(const Facts& facts, OpId id) {
  return id != 0 ? &facts.operation(id) : nullptr;
}

/// Whether the timed work was waited for, and just an operation or two on its result came after.
bool only_tidies_up(const Facts& facts, const Reading& start, const Reading& stop) {
  constexpr unsigned kFewLaunches = 2;
  const Operation* wait = recorded(facts, stop.queue.wait_op);
  return wait != nullptr && wait->wait != Wait::kUpload && stop.queue.wait > start.tick &&
         stop.queue.heavy_launch < stop.queue.wait &&
         stop.queue.launches_since_wait <= kFewLaunches;
}

/// Whether all that is pending is a constructor's filling of its tensors.
bool only_sets_up(const Facts& facts, const Reading& start, const Reading& stop) {
  if (stop.queue.heavy_launch > std::max(start.tick, stop.queue.wait)) return false;
  for (ScopeId id = facts.operation(stop.queue.launch_op).scope; facts.scope(id).begin > start.tick;
       id = facts.scope(id).parent) {
    if (facts.scope(id).call().role == CallRole::kConstructor) return true;
  }
  return false;
}

/// Whether a wait that is made now and then precedes a reading that is used now and then.
bool waits_when_used(const Facts& facts, const Duration& duration) {
  const Reading& stop = facts.run().readings[duration.stop];
  const auto& operations = facts.run().operations;
  const auto since_launch = std::ranges::subrange(
      std::ranges::upper_bound(operations, stop.queue.launch, {}, &Operation::tick),
      std::ranges::upper_bound(operations, stop.tick, {}, &Operation::tick));
  return duration.is_occasional && std::ranges::any_of(since_launch, [&](const Operation& wait) {
           return wait.wait == Wait::kExplicit ||
                  (wait.wait != Wait::kNone && facts.run().may_be_on_gpu(wait.input));
         });
}

}  // namespace

bool is_needed_wait(const Facts& facts, const BatchLoop& step, const Operation& wait) {
  // Host code that fills a CPU tensor can race only with an upload that is still under way.
  const bool uploads_later = uploads_without_blocking(step);
  const auto may_depend = [&](const Operation* other) {
    const bool is_shared = other->input.device != torch::Device::kCpu || uploads_later;
    return other->kind == OpKind::kUnread || (other->kind == OpKind::kRawAccess && is_shared);
  };
  // A reading early in the pass follows the previous pass's wait, which has no id.
  const auto follows_it = [&](const Reading& reading) {
    return !reading.is_from_earlier_pass && facts.is_inside(reading.scope, step.scope) &&
           !reading.queue.is_pending() &&
           (reading.queue.wait_op == wait.result.origin || reading.queue.wait_op == 0);
  };
  const auto is_in_step = [&](ScopeId scope) { return facts.is_inside(scope, step.scope); };
  return race_without_waits(facts, step) || llvm::any_of(facts.run().other_timers, is_in_step) ||
         llvm::any_of(step.operations, may_depend) ||
         llvm::any_of(facts.run().readings, follows_it);
}

std::vector<Timer> find_timers(const Facts& facts) {
  const Run& run = facts.run();
  std::set<std::pair<ReadingId, ReadingId>> done;
  for (const Duration& duration : run.durations) {
    if (is_throttle(facts, duration)) done.emplace(duration.start, duration.stop);
  }
  std::vector<Timer> timers;
  llvm::DenseMap<std::pair<ReadingId, const ir::Node*>, size_t> scope_timers;
  for (const Duration& duration : llvm::drop_begin(run.durations)) {
    const Reading& start = run.readings[duration.start];
    const Reading& stop = run.readings[duration.stop];
    if (stop.is_from_earlier_pass || stop.is_coarse ||
        !done.emplace(duration.start, duration.stop).second)
      continue;
    Timer timer{visible_end(facts, start, stop), visible_end(facts, stop, start)};
    if (stop.queue.is_pending() && stop.queue.launch > start.tick) {
      timer.stops_early = !spans_paced_loop(facts, start, stop) &&
                          !waits_when_used(facts, duration) &&
                          !only_tidies_up(facts, start, stop) && !only_sets_up(facts, start, stop);
      timer.work = recorded(facts, stop.queue.launch_op);
    } else if (start.queue.heavy_launch > start.queue.wait && stop.queue.wait > start.tick &&
               stop.queue.heavy_launch < start.tick) {
      timer.work = recorded(facts, start.queue.launch_op);
      timer.wait = recorded(facts, stop.queue.drain_op);
      timer.shows_earlier_work =
          timer.wait != nullptr && timer.wait->wait != Wait::kUnseen &&
          facts.scope(facts.loop_around(timer.wait->scope)).begin < start.tick;
    }
    // A scope timer stops at each way out of its block; the earlier ones are errors and shortcuts.
    if (const ir::Node* node = timer.stop.site.node;
        node != nullptr && node->kind == ir::Kind::kDeclare) {
      const auto [earlier, is_new] =
          scope_timers.try_emplace({duration.start, node}, timers.size());
      if (!is_new) {
        timers[earlier->second] = timer;
        continue;
      }
    }
    timers.push_back(timer);
  }
  return timers;
}

}  // namespace trainlint::analysis
