#pragma once

#include <deque>
#include <vector>

#include "analyzer/analysis/link/entry_points.h"
#include "analyzer/analysis/link/host_code.h"
#include "analyzer/analysis/state/built.h"
#include "analyzer/analysis/state/host_event.h"
#include "analyzer/analysis/state/operation.h"
#include "analyzer/analysis/state/raw_memory.h"
#include "analyzer/analysis/state/scope.h"
#include "analyzer/analysis/state/value.h"

namespace trainlint::analysis {

/// Where an object was made.
struct Birth {
  Site site;
  ScopeId scope = 0;
  ObjectId parent = 0;  ///< The module that last registered it.
};

/// The construction of one of LibTorch's layers.
struct BuiltLayer {
  Birth birth;
  /// For its input and output size, the outermost call that handed it down unchanged, if any.
  std::array<ScopeId, 2> size_given_by{};
  bool has_bias = false;         ///< For certain.
  bool keeps_statistics = true;  ///< For a norm. Without them, eval mode changes nothing.
};

/// A call that moves, casts or converts the weights of some modules.
struct WeightChange {
  Site site;
  ScopeId scope = 0;
  Tick tick = 0;
  Options change;
  std::vector<ObjectId> modules;
};

/// A reading of a host clock.
struct Reading {
  Site site;
  ScopeId scope = 0;
  Tick tick = 0;
  Queue queue;
  bool is_from_earlier_pass = false;
  bool is_coarse = false;  ///< In whole seconds, which pace a log but time nothing.
};

/// The difference of two clock readings.
struct Duration {
  ReadingId start = 0;
  ReadingId stop = 0;
  bool is_compared = false;    ///< With a limit, as a throttle is, or slept off.
  bool is_occasional = false;  ///< Worked out only now and then.
  bool is_shown = false;       ///< Printed, logged or stored.
};

/// The construction of an object that switches a mode until it is destroyed.
struct Guard {
  Site site;  ///< Its declaration, or the expression that makes an unnamed one.
  ScopeId scope = 0;
};

/// Where paths meet, a tensor keeps only the later origin. This says what else it may be.
struct Confluence {
  OpId lost = 0;
  OpId kept = 0;
  OpId next = 0;  ///< The first operation that follows.
};

/// The run's arrival at an expression on the line that Input::watched names.
struct Visit {
  Site site;
  ScopeId scope = 0;
  Modes modes;
};

/// A call on the watched line that was not followed, because it leads to host code alone.
struct SkippedCall {
  FunctionRef callee;
  HostEffects effects;
};

/// What one program does, in order: each loop's body once, in its steady state.
struct Run {
  EntryPoint entry;
  torch::Version libtorch;
  std::deque<Scope> scopes{1};
  std::deque<Operation> operations{1};
  std::deque<Birth> births{1};
  std::vector<BuiltLayer> layers{1};
  std::vector<WeightChange> weight_changes;
  std::vector<Reading> readings{1};
  std::vector<Duration> durations{1};
  std::vector<ScopeId> other_timers;  ///< Where CUDA events or a library's stopwatch are read.
  std::vector<Confluence> confluences;
  std::vector<Misfit> misfits;
  std::vector<MixedDevices> mixed_devices;
  std::vector<Loan> loans{1};
  std::vector<Access> accesses{1};
  std::vector<PointerUse> pointer_uses;
  std::vector<Guard> guards;
  std::vector<FunctionRef> entered;
  std::vector<Visit> visits;
  std::vector<SkippedCall> skipped_calls;
  std::vector<HostEvent> host_events;
  std::vector<Capture> captures;
  std::vector<BuiltOptimizer> optimizers;
  std::vector<BuiltLoader> loaders;

  Dtype default_dtype = Dtype::kFloat;
  bool uses_gpu = false;
  bool mentions_channels_last = false;
  bool converts_unknown_weights = false;  ///< To channels-last, in a model that could not be told.
  bool cudnn_tf32_off = false;
  bool sets_matmul_tf32 = false;
  bool sets_cudnn_mode = false;  ///< Benchmark mode or determinism, either way.
  bool uses_streams = false;
  bool has_named_steps = false;
  bool is_unfinished = false;  ///< It ran into the limit on work.

  [[nodiscard]] bool may_be_on_gpu(const Tensor& tensor) const {
    return tensor.device == Device::kGpu || (tensor.device == Device::kUnknown && uses_gpu);
  }
};

}  // namespace trainlint::analysis
