#pragma once

#include <llvm/ADT/SmallVector.h>

#include <optional>
#include <string_view>

#include "analyzer/analysis/state/one_of.h"
#include "analyzer/analysis/state/tensor.h"
#include "analyzer/torch/layers.h"
#include "analyzer/torch/operators.h"

namespace trainlint::analysis {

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
  kLoadModel,  ///< From a file.
  kSave,
  kEvalMode,  ///< A module is, or may be, put into eval mode.
  kTrainMode,
  kSetOption,      ///< A setter of an optimizer's options.
  kReplaceWeight,  ///< A registered parameter or buffer, the `weights`, is assigned the `input`.
  kResetState,     ///< A module's weights or an optimizer's state are replaced in another way.
  kUnregistered,   ///< A module calls a member that it never registered; the site is the member.
  kRawAccess,      ///< `data_ptr`, an accessor or a kernel launch.
  kUnread,         ///< Code that could not be read was handed a tensor, model or optimizer.
  kOther,
};

/// Why the host waits at an operation.
enum class Wait : uint8_t {
  kNone,
  kValue,           ///< It needs a value on the host.
  kShape,           ///< The size of the result depends on the data.
  kCheck,           ///< The operator checks its input or outcome on the host.
  kInBackward,      ///< The operator's gradient checks its input on the host.
  kTensorArgument,  ///< A number is given as a GPU tensor, which is read back.
  kHostOperand,     ///< A 0-dim CPU operand is uploaded first.
  kMaskIndex,
  kHostIndex,    ///< An index or value that lives on the host is uploaded first.
  kScalarIndex,  ///< A 0-dim index tensor is read back.
  kUpload,
  kExplicit,
  kUnseen,  ///< Saving, or code that could not be read.
};

/// LibTorch's per-thread state at an operation.
struct Modes {
  bool autocast = false;
  Dtype autocast_dtype = Dtype::kFp16;
  bool grad = true;
  bool stale_cache = false;  ///< Autocast holds casts of weights that have since been updated.
  OpId anomaly_mode = 0;     ///< What switched anomaly detection on.
};

/// What the host does with an operation's result, where that was seen.
enum class ResultUse : uint8_t {
  kUnknown,
  kDiscarded,
  kTestedForFiniteness,
  kUpdatesWeights,  ///< For `autograd::grad`, which then takes the place of `backward()`.
};

// What only some kinds of operation have.

/// A call of an operator or a layer.
struct Computation {
  torch::CastPolicy policy = torch::CastPolicy::kNone;  ///< In the program's version of LibTorch.
  bool has_fixed_arguments = false;  ///< Each is a constant, or a tensor with a known origin.
  bool has_generator = false;
  OpId read_by = 0;  ///< What fetched one of its host numbers from a tensor.
  /// Its second argument, such as a dimension or a list of sizes; -1 for what is no constant.
  llvm::SmallVector<int64_t, 4> numbers;
  uint32_t built_layer = 0;  ///< Index into Run::layers.
  uint32_t in_size = 0;      ///< A layer's channels or features, where known.
  uint32_t out_size = 0;
};

/// `x[i]`, `x.index(...)` or `x.index_put_(...)`.
struct Indexing {
  OpId read_by = 0;  ///< What fetched the number that it writes from a tensor.
};

struct Kept {
  ScopeId outlived_loop = 0;  ///< The outermost loop whose passes the sum or container outlives.
};

struct ExplicitWait {
  bool is_for_event = false;
};

struct NewLoader {
  std::optional<double> workers;  ///< Empty if it is no constant.
};

struct NewOptimizer {
  torch::OptimizerKind kind = torch::OptimizerKind::kCustom;
  std::optional<double> momentum;  ///< Empty if it is no constant.
};

/// An operand on the CPU beside one on the GPU.
struct MixedDevices {
  OpId operation = 0;
  Tensor on_cpu;
  Tensor on_gpu;
};

/// Operands whose sizes do not go together.
struct Misfit {
  enum class Kind : uint8_t {
    kLayerInput,  ///< `second` is what the layer takes.
    kProduct,
    kReshape,  ///< `second` is what was asked for.
    kJoin,
    kBroadcast,
    kColumnAndRow,  ///< `[N, 1]` and `[N]`. They do broadcast, but to `[N, N]`.
  };

  Kind kind = Kind::kBroadcast;
  OpId operation = 0;
  Tensor first;
  Tensor second;  ///< For a layer or a reshape, only its shape is set.
};

/// Something that is done to an optimizer or a module.
struct OnObject {
  ObjectId subject = 0;
};

/// An event of the run. It says what happened; `facts/` and the rules say what that means.
struct Operation {
  OpKind kind = OpKind::kCompute;
  Wait wait = Wait::kNone;
  std::string_view name;  ///< As the user spelled it, for messages.
  const torch::Operator* op = nullptr;
  OneOf<std::monostate, Computation, Indexing, Kept, ExplicitWait, NewLoader, NewOptimizer,
        OnObject>
      detail;

  Tensor input;  ///< The first tensor operand; for a wait, the one waited for.
  Tensor weights;
  Tensor result;
  bool has_weights = false;  ///< An operand is a parameter, and `weights` is the first.
  bool is_in_place = false;
  ResultUse use = ResultUse::kUnknown;
  unsigned tensor_count = 0;
  llvm::SmallVector<OpId, 2> operands;  ///< The origins of those tensors, where known.

  Site site;
  ScopeId scope = 0;
  Tick tick = 0;
  Modes modes;

  [[nodiscard]] bool does(torch::Work work) const { return op != nullptr && op->work == work; }
  /// Whether its operator has any of these traits.
  [[nodiscard]] bool has(torch::Traits any) const { return op != nullptr && op->has(any); }
  [[nodiscard]] torch::LayerKind layer() const {
    return op != nullptr ? op->layer : torch::LayerKind::kNone;
  }
  [[nodiscard]] const Computation& computation() const { return detail.or_default<Computation>(); }
  [[nodiscard]] torch::CastPolicy policy() const { return computation().policy; }
  [[nodiscard]] ObjectId subject() const { return detail.or_default<OnObject>().subject; }
};

}  // namespace trainlint::analysis
