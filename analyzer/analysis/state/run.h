#pragma once

#include <deque>
#include <vector>

#include "analyzer/analysis/link/entry_points.h"
#include "analyzer/analysis/state/value.h"
#include "analyzer/torch/operators.h"

namespace trainlint::analysis {

/// A node of the IR, with what is needed to name its place.
struct Site {
  const ir::Unit* unit = nullptr;
  const ir::Function* function = nullptr;
  const ir::Node* statement = nullptr;
  const ir::Node* node = nullptr;
};

enum class ScopeKind : uint8_t { kRoot, kCall, kLoop, kBranch };

/// The scopes of some kinds that are round a place, so that no query has to climb to them.
struct Surroundings {
  ScopeId loop = 0;        ///< The innermost.
  ScopeId rare = 0;        ///< The innermost branch that is taken only now and then.
  ScopeId uncertain = 0;   ///< The innermost loop, or branch whose condition is no constant.
  ScopeId model_call = 0;  ///< The outermost call of a module.
};

/// One link in the calling context of an operation. A parent's id is less than its children's.
struct Scope {
  static constexpr ScopeId kEveryLoop = 1;

  ScopeKind kind = ScopeKind::kRoot;
  ScopeId parent = 0;
  Surroundings above;
  Site site;
  Tick begin = 0;
  Tick end = 0;
  bool reaches_backward = false;
  bool reaches_update = false;
  bool computes = false;  ///< Something under it works on tensors.

  FunctionRef callee;           ///< kCall: unless it is a lambda or a library's.
  ObjectId module = 0;          ///< kCall: the module whose method it is.
  ObjectId receiver = 0;        ///< kCall: the object whose method it is.
  bool in_eval_mode = false;    ///< kCall: of that module.
  bool takes_nchw = false;      ///< kCall: none of that module's inputs is channels-last.
  bool is_constructor = false;  ///< kCall
  bool is_dataset = false;      ///< kCall: a dataset's `get`.
  bool is_named_step = false;   ///< kCall: the user declared the callee to be a step.

  CellId first_cell = 0;         ///< kLoop: earlier cells outlive its passes.
  OpId loader = 0;               ///< kLoop: where the loader that it iterates over was made.
  bool is_outside = false;       ///< kLoop: the loop of a library's unseen caller.
  bool is_over_modules = false;  ///< kLoop: its passes are layers or models, and not batches.
  bool is_paced = false;         ///< kLoop: every pass waits for the GPU.

  bool is_certain = false;         ///< kBranch: its condition is a constant.
  bool is_rare = false;            ///< kBranch: behind an interval, or a handler.
  bool is_usual = false;           ///< kBranch: the other arm is rare.
  bool is_one_pass = false;        ///< kBranch: taken on one particular pass, such as the last.
  bool resets_its_test = false;    ///< kBranch: it assigns a variable that its condition reads.
  std::array<CellId, 3> tested{};  ///< kBranch: those variables.
  bool is_signalled = false;  ///< kBranch: taken on a raised atomic flag, or by a small chance.
  bool starts_afresh =
      false;              ///< kBranch: it resets a count or an object, as an episode's end does.
  ScopeId other_arm = 0;  ///< kBranch
  ScopeId leaves = 0;     ///< kBranch: it always leaves the loops from this id inward.

  /// Whether it is taken only now and then. One that trains is no request or bookkeeping.
  [[nodiscard]] bool is_occasional() const {
    return is_rare || ((resets_its_test || is_signalled || starts_afresh) && !reaches_backward);
  }
  /// Whether an interval guards it, even if it trains.
  [[nodiscard]] bool is_on_interval() const { return is_rare || resets_its_test; }
  /// For a step: what its caller does between two passes is not known.
  [[nodiscard]] bool has_unseen_loop() const { return is_outside || kind != ScopeKind::kLoop; }
};

enum class OpKind : uint8_t {
  kCompute,  ///< Any operator of the table; `op` says which.
  kCast,
  kUpload,
  kDownload,
  kPrint,
  kClip,
  kSynchronize,
  kBackward,
  kUpdate,
  kGrad,  ///< `torch::autograd::grad`.
  kZeroGrad,
  kKeep,  ///< A tensor is added to a sum or a container.
  kEmptyCache,
  kAnomalyMode,
  kMakeLoader,
  kMakeOptimizer,
  kLoadModel,     ///< Also resetting its parameters.
  kUnregistered,  ///< A module calls a member that it never registered; the site is the member.
  kRawAccess,     ///< `data_ptr`, an accessor or a kernel launch.
  kUnread,        ///< Code that could not be read was handed a tensor, model or optimizer.
  kOther,
};

/// Why the host waits at an operation.
enum class Wait : uint8_t {
  kNone,
  kValue,  ///< It needs a value on the host.
  kShape,  ///< The size of the result depends on the data.
  kCheck,  ///< The operator checks its input or outcome on the host.
  kMaskIndex,
  kHostIndex,    ///< An index or value that lives on the host is uploaded first.
  kScalarIndex,  ///< A 0-dim index tensor is read back.
  kUpload,
  kExplicit,
  kUnseen,  ///< Saving, or code that could not be read.
};

struct Modes {
  bool autocast = false;
  Dtype autocast_dtype = Dtype::kFp16;
  bool grad = true;
  bool stale_cache = false;  ///< Autocast holds casts of weights that have since been updated.
  OpId anomaly_mode = 0;     ///< What switched anomaly detection on.
};

struct Operation {
  OpKind kind = OpKind::kCompute;
  Wait wait = Wait::kNone;
  bool is_in_place = false;
  bool has_weights = false;          ///< A layer or product that uses trained parameters.
  bool value_tested_finite = false;  ///< The number it fetched goes to `isfinite` or its kin.
  bool is_discarded = false;         ///< It is a whole statement, so its result goes nowhere.
  bool is_repeatable = false;        ///< Its result follows from `operands` and constants alone.
  bool has_generator = false;        ///< It draws from a generator of the user's.
  bool replicates_batch = false;     ///< It copies or broadcasts one matrix along a new batch.
  bool adds_batch = false;           ///< It puts a dimension before the others.
  bool has_workers = false;          ///< kMakeLoader: as far as can be told.
  bool has_state = false;            ///< kMakeOptimizer: it learns something as it goes.
  ObjectId subject = 0;              ///< The optimizer or module that it is about.
  ScopeId outlived_loop = 0;  ///< kKeep: the outermost loop whose passes the keeper outlives.
  uint32_t built_layer = 0;   ///< Index into Run::layers.
  std::string_view name;
  const torch::Operator* op = nullptr;
  Tensor input;  ///< The first tensor operand; for a wait, the one waited for.
  Tensor weights;
  Tensor result;
  uint32_t in_size = 0;  ///< A layer's channels or features, where known.
  uint32_t out_size = 0;
  unsigned tensor_count = 0;
  llvm::SmallVector<OpId, 2> operands;  ///< The origins of those tensors, where known.

  Site site;
  ScopeId scope = 0;
  Tick tick = 0;
  Modes modes;

  [[nodiscard]] bool does(torch::Work work) const { return op != nullptr && op->work == work; }
  [[nodiscard]] torch::LayerKind layer() const {
    return op != nullptr ? op->layer : torch::LayerKind::kNone;
  }
  [[nodiscard]] torch::CastPolicy policy() const {
    return op != nullptr ? op->policy : torch::CastPolicy::kNone;
  }
};

/// Where an object was made.
struct Birth {
  Site site;
  ScopeId scope = 0;
};

/// The construction of one of LibTorch's layers.
struct BuiltLayer {
  Birth birth;
  /// For its input and output size, the outermost call that handed it down unchanged, if any.
  std::array<ScopeId, 2> size_given_by{};
  bool has_bias = false;  ///< For certain.
};

struct Reading {
  Site site;
  ScopeId scope = 0;
  Tick tick = 0;
  Queue queue;
  bool is_from_earlier_pass = false;
  bool is_coarse = false;  ///< In whole seconds, which pace a log but time nothing.
};

/// The difference of two clock readings.
struct Interval {
  ReadingId start = 0;
  ReadingId stop = 0;
  bool is_compared = false;    ///< With a limit, as a throttle is, or slept off.
  bool is_occasional = false;  ///< Worked out only now and then.
  bool is_shown = false;       ///< Printed, logged or stored.
};

/// What one program does, in order: each loop's body once, in its steady state.
struct Run {
  EntryPoint entry;
  std::deque<Scope> scopes{1};
  std::deque<Operation> operations{1};
  std::deque<Birth> births{1};
  std::vector<BuiltLayer> layers{1};
  std::vector<Reading> readings{1};
  std::vector<Interval> intervals{1};
  std::vector<ScopeId> other_timers;  ///< Where CUDA events or a library's stopwatch are read.
  std::vector<const ir::Function*> entered;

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
