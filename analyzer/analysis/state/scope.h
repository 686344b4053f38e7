#pragma once

#include "analyzer/analysis/link/symbols.h"
#include "analyzer/analysis/state/one_of.h"
#include "analyzer/analysis/state/scalar.h"

namespace trainlint::analysis {

/// The outermost scope, whose id is 0.
struct RootScope {};

enum class CallRole : uint8_t {
  kPlain,
  kConstructor,
  kDataset,  ///< A method of a dataset, such as `get`.
};

struct CallScope {
  FunctionRef callee;     ///< Empty for a lambda and for one of LibTorch's modules.
  ObjectId receiver = 0;  ///< The object whose method it is.
  CallRole role = CallRole::kPlain;
  bool is_named_step = false;  ///< The configuration declares the callee to be a step.
  ObjectId module = 0;         ///< The receiver, if that is a module.
  bool in_eval_mode = false;   ///< Of that module.
  bool takes_nchw = false;     ///< None of that module's inputs is channels-last.
  CellId first_cell = 0;       ///< For a module's call: earlier cells outlive it.
};

/// What the passes of a loop are.
enum class Passes : uint8_t {
  kIterations,
  kModules,      ///< One for each layer or model of a list.
  kUnseenCalls,  ///< Calls of an entry point or a callback, by code outside the project.
};

struct LoopScope {
  Passes passes = Passes::kIterations;
  bool is_paced = false;     ///< Every pass waits for the GPU.
  uint32_t most_passes = 0;  ///< 0 if no constant bounds them.
  CellId first_cell = 0;     ///< Earlier cells outlive its passes.
  OpId loader = 0;           ///< Where the loader that it iterates over was made.
};

/// One arm of an `if`, a `switch` or a `?:`, or a handler.
struct BranchScope {
  static constexpr ScopeId kEveryLoop = 1;

  Frequency frequency;
  Variables tested{};  ///< What its condition reads.
  ScopeId other_arm = 0;
  ScopeId leaves = 0;  ///< It always leaves the loops from this id inward.
};

/// The nearest scopes of some kinds that enclose a place, so that no query has to climb to them.
struct Surroundings {
  ScopeId loop = 0;        ///< The innermost.
  ScopeId rare = 0;        ///< The innermost branch that is taken only now and then.
  ScopeId uncertain = 0;   ///< The innermost loop, or branch whose condition is no constant.
  ScopeId model_call = 0;  ///< The outermost call of a module.
};

using ScopeKind = OneOf<RootScope, CallScope, LoopScope, BranchScope>;

/// One link in the calling context of an operation. A parent's id is less than its children's.
struct Scope {
  ScopeKind kind;
  ScopeId parent = 0;
  Surroundings above;
  Site site;
  Tick begin = 0;
  Tick end = 0;
  bool reaches_backward = false;
  bool reaches_update = false;
  bool computes = false;  ///< Something under it works on tensors.

  [[nodiscard]] bool is_call() const { return kind.is<CallScope>(); }
  [[nodiscard]] bool is_loop() const { return kind.is<LoopScope>(); }
  [[nodiscard]] bool is_branch() const { return kind.is<BranchScope>(); }
  [[nodiscard]] const CallScope& call() const { return kind.or_default<CallScope>(); }
  [[nodiscard]] const LoopScope& loop() const { return kind.or_default<LoopScope>(); }
  [[nodiscard]] const BranchScope& branch() const { return kind.or_default<BranchScope>(); }

  /// Whether it is a branch that is taken only now and then.
  [[nodiscard]] bool is_rare() const {
    const Frequency& frequency = branch().frequency;
    return frequency.rate == Rate::kRarely && (is_firm(frequency.reason) || !reaches_backward);
  }
  /// Whether an interval guards it, even if it trains.
  [[nodiscard]] bool is_on_interval() const { return is_interval(branch().frequency.reason); }
  /// Whether it runs exactly once each time that its parent does.
  [[nodiscard]] bool is_certain() const {
    return is_call() || branch().frequency.rate == Rate::kAlways;
  }
  [[nodiscard]] bool is_unseen_loop() const { return loop().passes == Passes::kUnseenCalls; }
};

}  // namespace trainlint::analysis
