#include "analyzer/analysis/state/recorder.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

namespace trainlint::analysis {

Recorder::Recorder(Run& run, Store& store) : run_(run), store_(store) {
  for (size_t i = 0; i < kModeCount; ++i) {
    const bool is_steady = static_cast<Mode>(i) >= Mode::kCache;
    modes_[i] = store.allocate(Queue{}, is_steady ? Merge::kSteadySetting : Merge::kSetting);
  }
  set(Mode::kAnomaly, Value::number(0));
  reset_thread_modes();
}

void Recorder::reset_thread_modes() {
  set(Mode::kAutocast, Value::number(0));
  set(Mode::kAutocastDtype, Options{.dtype = Dtype::kFp16});
  set(Mode::kAutocastNesting, Value::number(0));
  set(Mode::kCacheEnabled, Value::number(1));
  set(Mode::kGrad, Value::number(1));
  set_cache(CastCache::kEmpty);
}

ModeValues Recorder::get_all() const {
  ModeValues values;
  std::ranges::transform(modes_, values.begin(), [this](CellId id) { return store_.read(id); });
  return values;
}

void Recorder::set_all(const ModeValues& values) {
  for (size_t i = 0; i < kModeCount; ++i) store_.write(modes_[i], values[i]);
}

// A mode that a run-time flag decides counts as switched.
Modes Recorder::modes() const {
  const auto* options = get(Mode::kAutocastDtype).as<Options>();
  const Dtype dtype =
      options != nullptr ? options->dtype.value_or(Dtype::kUnknown) : Dtype::kUnknown;
  return {.autocast = get(Mode::kAutocast).constant().value_or(1) != 0,
          .autocast_dtype = dtype == Dtype::kFp16 ? dtype : Dtype::kBf16,
          .grad = get(Mode::kGrad).constant().value_or(0) != 0,
          .stale_cache = cache_is(CastCache::kStale),
          .anomaly_mode = static_cast<OpId>(get(Mode::kAnomaly).constant().value_or(0))};
}

ScopeId Recorder::enter(const ScopeKind& kind) {
  run_.scopes.push_back(
      {.kind = kind, .parent = scope_, .above = surroundings(), .site = site, .begin = tick()});
  return scope_ = static_cast<ScopeId>(run_.scopes.size() - 1);
}

void Recorder::leave(ScopeId id) {
  run_.scopes[id].end = tick();
  scope_ = run_.scopes[id].parent;
}

Surroundings Recorder::surroundings() const {
  const Scope& here = run_.scopes[scope_];
  Surroundings around = here.above;
  if (here.is_loop()) around.loop = scope_;
  if (here.is_rare() || here.is_on_interval()) around.rare = scope_;
  if (!here.is_certain()) around.uncertain = scope_;
  if (here.call().module != 0 && around.model_call == 0) around.model_call = scope_;
  return around;
}

bool Recorder::is_certain_here(ScopeId earlier) const {
  const Scope& then = run_.scopes[earlier];
  const ScopeId condition = earlier != 0 && !then.is_certain() ? earlier : then.above.uncertain;
  ScopeId open = surroundings().uncertain;
  while (open > condition) open = run_.scopes[open].above.uncertain;
  return open == condition;
}

void Recorder::note_reset(CellId cell) {
  // A reset stands near its test, and looking further would cost as much as the code is deep.
  constexpr int kFurthestTest = 64;
  const ScopeId loop = innermost_loop();
  if (loop == 0 || !store_.existed_before(cell, scope(loop).loop().first_cell)) return;
  ScopeId id = scope_;
  for (int distance = 0; id != loop && distance < kFurthestTest;
       ++distance, id = scope(id).parent) {
    if (!llvm::is_contained(scope(id).branch().tested, cell)) continue;
    scope(id).kind.get<BranchScope>().frequency.add_evidence(Reason::kResetsItsTest, site);
    for (ScopeId inner = scope_; inner != id; inner = scope(inner).parent) {
      scope(inner).above.rare = std::max(scope(inner).above.rare, id);
    }
  }
}

void Recorder::note_fresh_start(CellId cell) {
  const Surroundings around = surroundings();
  if (around.loop == 0 || around.uncertain <= around.loop ||
      !store_.existed_before(cell, scope(around.loop).loop().first_cell)) {
    return;
  }
  Frequency& frequency = scope(around.uncertain).kind.get<BranchScope>().frequency;
  if (frequency.rate != Rate::kUsually) frequency.add_evidence(Reason::kFreshStart, site);
}

void Recorder::mark_context(bool Scope::* property, ScopeId from) {
  for (ScopeId id = from; id != 0 && !(run_.scopes[id].*property); id = run_.scopes[id].parent) {
    run_.scopes[id].*property = true;
  }
}

// `autograd::grad` trains if its result goes into the weights:
//   auto slopes = torch::autograd::grad({loss}, weights);
//   weights[0] -= rate * slopes[0];
void Recorder::note_training(const Operation& operation, OpId id) {
  if (operation.kind == OpKind::kGrad) last_grad_ = id;
  if (operation.kind == OpKind::kBackward) {
    mark_context(&Scope::reaches_backward, scope_);
    last_grad_ = 0;
  }
  if (operation.kind != OpKind::kUpdate) return;
  mark_context(&Scope::reaches_update, scope_);
  if (last_grad_ == 0 || id == 0) return;
  Operation& grad = run_.operations[last_grad_];
  grad.use = ResultUse::kUpdatesWeights;
  mark_context(&Scope::reaches_backward, grad.scope);
}

void Recorder::update_cache(const Operation& operation) {
  if (operation.kind == OpKind::kUpdate && cache_is(CastCache::kFilled))
    set_cache(CastCache::kStale);
  const bool casts_weights = uses_tensor_cores(operation.layer()) && operation.weights.needs_grad &&
                             operation.weights.dtype == Dtype::kFloat;
  if (casts_weights && cache_is(CastCache::kEmpty) && modes().autocast &&
      get(Mode::kCacheEnabled).constant() == 1) {
    set_cache(CastCache::kFilled);
  }
}

OpId Recorder::record(Operation operation, Launch launch) {
  const OpId id = is_exploring() ? 0 : static_cast<OpId>(run_.operations.size());
  note_training(operation, id);
  if (operation.kind != OpKind::kSynchronize) mark_context(&Scope::computes, scope_);
  for (const auto& [lost, kept] : store_.take_lost_origins()) {
    run_.confluences.push_back({lost, kept, static_cast<OpId>(run_.operations.size())});
  }

  update_cache(operation);

  Queue state = queue();
  const bool waits_for_gpu = operation.wait == Wait::kUpload || operation.wait == Wait::kExplicit ||
                             run_.may_be_on_gpu(operation.input);
  if (!waits_for_gpu && operation.input.device == Device::kCpu) operation.wait = Wait::kNone;
  operation.tick = tick();
  if (launch != Launch::kNone && run_.may_be_on_gpu(operation.result)) {
    state.launch = operation.tick;
    ++state.launches_since_wait;
    if (launch == Launch::kHeavy) state.heavy_launch = operation.tick;
    if (launch == Launch::kHeavy || state.heavy_launch <= state.wait) state.launch_op = id;
  }
  // What an operator launches after its own wait is too little to count as pending.
  if (operation.wait != Wait::kNone && waits_for_gpu) {
    if (state.heavy_launch > state.wait) state.drain_op = id;
    state.wait = tick();
    state.wait_op = id;
    state.launches_since_wait = 0;
  }
  if (state != queue()) set(Mode::kQueue, state);
  if (id == 0) return id;

  operation.site = site;
  operation.scope = scope_;
  operation.modes = modes();
  operation.result.origin = id;
  run_.operations.push_back(std::move(operation));
  return id;
}

void Recorder::replay(const Queue& before, const Queue& after) {
  Queue state = queue();
  std::array events = {&Queue::heavy_launch, &Queue::launch, &Queue::wait};
  std::ranges::stable_sort(events, {}, [&](Tick Queue::* event) { return after.*event; });
  for (const auto event : events) {
    if (after.*event != before.*event) state.*event = tick();
  }
  if (state != queue()) set(Mode::kQueue, state);
}

Scalar Recorder::read_clock() {
  run_.readings.push_back({site, scope_, tick(), queue(), is_exploring()});
  return {.reading = static_cast<ReadingId>(run_.readings.size() - 1)};
}

Scalar Recorder::measure(ReadingId one, ReadingId other) {
  run_.durations.push_back({.start = std::min(one, other),
                            .stop = std::max(one, other),
                            .is_occasional = is_rare_within(innermost_loop())});
  return {.duration = static_cast<DurationId>(run_.durations.size() - 1)};
}

void Recorder::note_placement(Device device) {
  // A device that could not be followed is a GPU only in a program that speaks of one.
  if (device == Device::kGpu || (device == Device::kUnknown && gpu_mentioned_))
    run_.uses_gpu = true;
}

}  // namespace trainlint::analysis
