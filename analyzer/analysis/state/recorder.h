#pragma once

#include "analyzer/analysis/state/run.h"
#include "analyzer/analysis/state/store.h"

namespace trainlint::analysis {

/// LibTorch's per-thread state, and the GPU's queue.
enum class Mode : uint8_t {
  kAutocast,
  kAutocastDtype,
  kAutocastNesting,
  kCacheEnabled,
  kGrad,
  kAnomaly,
  // What happens to these on rare paths does not last.
  kCache,
  kQueue,
};
inline constexpr size_t kModeCount = static_cast<size_t>(Mode::kQueue) + 1;
using ModeValues = std::array<Value, kModeCount>;

/// What autocast's cache of weight casts holds.
enum class CastCache : uint8_t { kEmpty, kFilled, kStale };

/// How much work an operation gives the GPU.
enum class Launch : uint8_t { kNone, kLight, kHeavy };

/// Writes down what the program does, in which context, and tracks the modes that it does it in.
class Recorder {
 public:
  Recorder(Run& run, Store& store);

  Run& run() { return run_; }

  /// The code being evaluated, to which operations and scopes are attributed.
  Site site;

  [[nodiscard]] ScopeId scope() const { return scope_; }
  Scope& scope(ScopeId id) { return run_.scopes[id]; }
  ScopeId enter(const ScopeKind& kind);
  /// Enters a branch that is rare for this reason.
  ScopeId enter_rare(Reason reason) { return enter(BranchScope{{Rate::kRarely, reason, site}}); }
  /// Ends `id`, and whatever is still open inside it.
  void leave(ScopeId id);
  /// Goes on in a scope that was entered before.
  void resume(ScopeId id) { scope_ = id; }
  [[nodiscard]] Surroundings surroundings() const;
  [[nodiscard]] ScopeId innermost_loop() const { return surroundings().loop; }
  /// Whether the current code runs exactly once for each time that `earlier` ran.
  [[nodiscard]] bool runs_once_since(ScopeId earlier) const {
    return surroundings().uncertain <= earlier;
  }
  /// Whether the code in `earlier` has run once, and only once, on the way here. A branch or a loop
  /// that has ended may have run it any number of times.
  [[nodiscard]] bool is_certain_here(ScopeId earlier) const;
  /// Whether a rare branch lies between `outer` and the current code.
  [[nodiscard]] bool is_rare_within(ScopeId outer) const { return surroundings().rare > outer; }
  /// Notes that a variable is assigned, which makes the branches that tested it rare:
  ///     if (++since_log > limit) {
  ///       since_log = 0;
  ///     }
  void note_reset(CellId cell);
  /// Notes that a count or an object starts anew, which makes the nearest branch rare:
  ///     if (done) {
  ///       environment.reset();
  ///     }
  void note_fresh_start(CellId cell);

  /// While exploring, state changes but no operation is written down.
  [[nodiscard]] bool is_exploring() const { return exploring_ > 0; }
  void begin_exploring() { ++exploring_; }
  void end_exploring() { --exploring_; }

  [[nodiscard]] const Value& get(Mode mode) const { return store_.read(cell(mode)); }
  void set(Mode mode, Value value) { store_.write(cell(mode), std::move(value)); }
  [[nodiscard]] ModeValues get_all() const;
  void set_all(const ModeValues& values);
  /// The modes in which a thread starts.
  void reset_thread_modes();
  [[nodiscard]] Modes modes() const;
  [[nodiscard]] Queue queue() const { return *get(Mode::kQueue).as<Queue>(); }

  /// Applies the operation's wait and then its launch to the queue. Returns 0 while exploring.
  OpId record(Operation operation, Launch launch);
  /// Records something that neither launches nor waits.
  OpId note(OpKind kind, ObjectId subject = 0) {
    return record({.kind = kind, .detail = OnObject{subject}}, Launch::kNone);
  }
  void note_host(HostAct act) {
    if (is_exploring() || site.node == nullptr) return;
    run_.host_events.push_back({act, site, scope_, tick()});
  }
  void set_cache(CastCache state) { set(Mode::kCache, Value::number(static_cast<double>(state))); }
  /// Changes the queue as `before` became `after` in an earlier call.
  void replay(const Queue& before, const Queue& after);
  Scalar read_clock();
  Scalar measure(ReadingId one, ReadingId other);
  Tick tick() { return ++tick_; }
  Symbol new_symbol() { return ++symbols_; }

  /// Notes that a tensor or module goes to this device.
  void note_placement(Device device);
  void note_gpu_mentioned() { gpu_mentioned_ = true; }
  void note_gpu_asked_for() { gpu_mentioned_ = gpu_asked_for_ = true; }
  /// A GPU is taken to be present, so the other arm of a test for one is never run.
  [[nodiscard]] bool has_asked_for_gpu() const { return gpu_asked_for_; }

 private:
  [[nodiscard]] CellId cell(Mode mode) const { return modes_[static_cast<size_t>(mode)]; }
  [[nodiscard]] bool cache_is(CastCache state) const {
    return get(Mode::kCache).constant() == static_cast<double>(state);
  }
  void update_cache(const Operation& operation);
  void mark_context(bool Scope::* property, ScopeId from);
  void note_training(const Operation& operation, OpId id);

  Run& run_;
  Store& store_;
  std::array<CellId, kModeCount> modes_{};
  ScopeId scope_ = 0;
  Tick tick_ = 0;
  int exploring_ = 0;
  Symbol symbols_ = 0;
  OpId last_grad_ = 0;  ///< Since the last `backward()`.
  bool gpu_mentioned_ = false;
  bool gpu_asked_for_ = false;
};

}  // namespace trainlint::analysis
