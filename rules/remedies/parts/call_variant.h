#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "basics.h"
#include "call_graph.h"
#include "call_trace.h"
#include "replay_node.h"

#if TRAINLINT_TORCH_AT_LEAST(2, 1)
namespace trainlint {
namespace detail {

/// The calls that share their shapes and modes. It decides when they may be replayed: after two
/// traced calls agree, and for as long as nothing suggests that a third would not.
class CallVariant {
 public:
  enum class Plan { kRunEagerly, kWatchBackward, kTrace, kReplay };

  /// `call` counts the calls of all variants. Between two phases, such as training and validation,
  /// a program often changes something on the host.
  void note_use(uint64_t call) {
    if (is_steady_ && call - last_use_ > calls_between_phases_) {
      is_in_doubt_ = true;
      // Otherwise a call that comes only now and then would always be traced.
      if (unchecked_replays_ == 0) calls_between_phases_ *= 2;
    }
    last_use_ = call;
  }
  [[nodiscard]] uint64_t last_use() const { return last_use_; }

  /// Throws an Obstacle, as note_trace() does.
  Plan plan_call() {
    if (is_given_up_) return Plan::kRunEagerly;
    if (is_steady_ && !(is_in_place() && needs_same_gradients())) start_again();
    // The first call may set things up.
    if (++calls_ <= untraced_calls_) return Plan::kWatchBackward;
    if (!is_steady_) return Plan::kTrace;
    seen_ = uses->seen();
    if (seen_.has_higher_derivatives) throw Obstacle("higher derivatives are taken through it");
    if (seen_.patterns.size() > kMostPatterns) {
      throw Obstacle("its outputs get gradients in too many combinations");
    }
    // A backward pass must have run eagerly before it can be captured.
    if (has_gradients_ && seen_.patterns.empty() && calls_ < kCallsWithoutBackward) {
      return Plan::kWatchBackward;
    }
    if (!graphs.empty() && graphs.front()->pattern_count() != seen_.patterns.size()) graphs.clear();
    note_handles();
    const bool is_due = is_in_doubt_ || unchecked_replays_ >= kReplaysBetweenChecks;
    return is_due ? Plan::kTrace : Plan::kReplay;
  }

  void note_trace(CallTrace trace, bool has_gradients) {
    if (!trace.obstacle.empty()) throw Obstacle(trace.obstacle);
    has_gradients_ = has_gradients;
    const bool does_same_work = !trace_ || trace.work == trace_->work;
    const bool agrees = trace_ && does_same_work && trace.placements == trace_->placements;
    if (agrees) {
      is_steady_ = true;
      is_in_doubt_ = false;
      unchecked_replays_ = 0;
      moves_ = 0;
      return;
    }
    if (is_steady_ && !is_in_doubt_) {
      throw Obstacle("what it does has changed on the host, which up to " +
                     std::to_string(unchecked_replays_) +
                     " replays did not follow; call reset() after such a change");
    }
    if (is_steady_) {
      start_again();
      return;
    }
    if (!does_same_work) throw Obstacle(kHostValueChanges);
    if (trace_ && ++moves_ >= kMostMoves) throw Obstacle(kOutsideTensorChanges);
    trace_ = std::make_shared<const CallTrace>(std::move(trace));
  }

  std::shared_ptr<CallGraph> capture(const FlatCall& call, const torch::Device& device) {
    graphs.push_back(std::make_shared<CallGraph>(call, device, trace_, seen_.patterns));
    return graphs.back();
  }

  void note_replay() {
    ++replays_;
    ++unchecked_replays_;
  }

  void drop_graphs_if_moved() {
    if (is_steady_ && !is_in_place()) start_again();
  }

  void give_up() {
    is_given_up_ = true;
    graphs.clear();
  }

  /// More than one, if a call is made again before its backward pass.
  std::vector<std::shared_ptr<CallGraph>> graphs;
  std::shared_ptr<BackwardUses> uses = std::make_shared<BackwardUses>();

 private:
  static constexpr size_t kMostPatterns = 4;
  static constexpr size_t kMostHandleCounts = 16;
  static constexpr int kMostMoves = 3;
  static constexpr uint64_t kCallsWithoutBackward = 32;
  static constexpr uint64_t kReplaysBetweenChecks = 512;
  static constexpr uint64_t kReplaysThatRepayCapture = 50;

  [[nodiscard]] bool is_in_place() const {
    return std::all_of(trace_->outside.begin(), trace_->outside.end(),
                       [](const OutsideTensor& tensor) { return tensor.is_in_place(); });
  }

  [[nodiscard]] bool needs_same_gradients() const {
    return std::all_of(trace_->outside.begin(), trace_->outside.end(), [](const auto& outside) {
      return outside.is_temporary() || outside.get().requires_grad() == outside.needs_gradient();
    });
  }

  /// 'layer->weight = other' leaves the old tensor alive and in place, but with one handle fewer.
  /// Any new count is checked once, unless the counts keep changing; then only a fall is.
  void note_handles() {
    std::vector<size_t> handles;
    handles.reserve(trace_->outside.size());
    for (const OutsideTensor& tensor : trace_->outside) handles.push_back(tensor.handles());
    if (handles == handles_) return;
    const bool has_fallen =
        !std::equal(handles_.begin(), handles_.end(), handles.begin(), std::less_equal<>());
    const bool has_room = checked_handles_.size() < kMostHandleCounts;
    const bool is_new = checked_handles_.find(handles) == checked_handles_.end();  // NOLINT
    if (!handles_.empty() && is_new && (has_room || has_fallen)) is_in_doubt_ = true;
    if (has_room) checked_handles_.insert(handles);
    handles_ = std::move(handles);
  }

  /// Each graph that is dropped before it has paid makes the next warm-up longer.
  void start_again() {
    const bool has_paid = graphs.empty() || replays_ >= kReplaysThatRepayCapture;
    const uint64_t untraced_calls = has_paid ? 1 : 2 * untraced_calls_;
    const uint64_t last_use = last_use_;
    *this = CallVariant();
    untraced_calls_ = untraced_calls;
    last_use_ = last_use;
  }

  std::shared_ptr<const CallTrace> trace_;
  BackwardUses::Seen seen_;
  std::vector<size_t> handles_;
  std::set<std::vector<size_t>> checked_handles_;
  uint64_t last_use_ = 0;
  uint64_t calls_between_phases_ = 16;
  uint64_t calls_ = 0;
  uint64_t untraced_calls_ = 1;
  uint64_t replays_ = 0;
  uint64_t unchecked_replays_ = 0;
  int moves_ = 0;
  bool is_steady_ = false;
  bool is_given_up_ = false;
  bool has_gradients_ = false;
  bool is_in_doubt_ = false;  ///< The next call is traced before any more are replayed.
};

}  // namespace detail
}  // namespace trainlint
#endif
