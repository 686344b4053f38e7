#include "analyzer/analysis/facts/precision.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <map>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/data_flow.h"

namespace trainlint::analysis {
namespace {

using torch::CastPolicy;
using torch::Work;

bool accumulates(const Operation& operation) {
  return operation.does(Work::kReduction) && !operation.has(torch::kSelects | torch::kNormalizes);
}

/// Autocast round the loss alone does not count.
bool is_mixed_precision(const Operation* operation) {
  const bool is_in_model =
      uses_tensor_cores(operation->layer()) || operation->layer() == torch::LayerKind::kScript;
  const bool may_hold_layers =
      operation->kind == OpKind::kUnread || operation->kind == OpKind::kRawAccess;
  return ((is_in_model || may_hold_layers) && operation->modes.autocast) ||
         (uses_tensor_cores(operation->layer()) && torch::is_half(operation->weights.dtype));
}

/// L-BFGS works on differences of gradients, and a higher derivative multiplies rounding errors:
///     auto slope = torch::autograd::grad({u}, {x}, {ones}, true, /*create_graph=*/true)[0];
///     (slope - expected).square().mean().backward();
bool needs_full_precision(const Facts& facts, const BatchLoop& step) {
  const auto has_lbfgs = [&](const Operation* update) {
    return llvm::any_of(facts.run().operations, [&](const Operation& made) {
      return made.detail.or_default<NewOptimizer>().kind == torch::OptimizerKind::kLbfgs &&
             made.input.owner == update->input.owner;
    });
  };
  const auto is_differentiated_again = [&](const Operation* derivative) {
    return is_differentiated(facts, *derivative);
  };
  return std::ranges::any_of(step.all(OpKind::kUpdate), has_lbfgs) ||
         std::ranges::any_of(step.all(OpKind::kGrad), is_differentiated_again);
}

bool is_opaque(const Operation& operation) {
  return operation.kind == OpKind::kRawAccess || operation.kind == OpKind::kUnread;
}

bool only_arranges(const Operation& operation) {
  return operation.does(Work::kView) || operation.has(torch::kJoins | torch::kGathers);
}

/// Whether the operation is, or starts, arithmetic that ends in a sum or in code of the user's own.
bool leads_to_reduction(const Facts& facts, const Operation& start) {
  bool found = false;
  const auto passes = [&](const Operation& user) {
    found = found || accumulates(user) || is_opaque(user);
    return (user.does(Work::kView) || user.does(Work::kElementwise)) &&
           user.result.dtype != Dtype::kBool;
  };
  if (passes(start)) facts.follow(start, passes);
  return found;
}

/// An activation function or a residual sum. A reduction after it does not justify the cast.
bool is_part_of_network(const Facts& facts, const Operation& user) {
  const auto is_activation = [&](OpId id) { return facts.operation(id).result.is_activation; };
  const bool joins_branches = user.has(torch::kAdds) &&
                              llvm::count_if(user.operands, is_activation) > 1 &&
                              user.operands.front() != user.operands.back();
  return joins_branches || user.has(torch::kActivation);
}

/// What one use asks of the cast; nothing if either precision suits it.
std::optional<CastFate> fate_at(const Facts& facts, const Operation& cast, const Operation& user) {
  if (user.result.dtype == Dtype::kBool || user.has(torch::kSelects)) return std::nullopt;
  // Code outside the region gets no cast from autocast, so it needs this one.
  if (!user.modes.autocast || user.wait != Wait::kNone || is_opaque(user)) return CastFate::kNeeded;
  if (user.has(torch::kRejectsBf16 | torch::kNeedsFp32Input)) return CastFate::kNeeded;
  if (user.policy() == CastPolicy::kLower ||
      (user.kind == OpKind::kCast && torch::is_half(user.result.dtype))) {
    return CastFate::kUndone;
  }
  // A detached copy serves metrics and targets, while the cast is there for the loss.
  if (cast.result.needs_grad && !user.result.needs_grad) return std::nullopt;
  if (!is_part_of_network(facts, user) && leads_to_reduction(facts, user)) return CastFate::kNeeded;
  const bool casts_too = user.policy() == CastPolicy::kFp32 && cast.result.dtype == Dtype::kFloat;
  return casts_too ? CastFate::kRedundant : CastFate::kSpreads;
}

}  // namespace

CastUse follow_cast(const Facts& facts, const Operation& cast) {
  std::map<CastFate, const Operation*> first_uses;
  // What is logged now and then can have a cast of its own.
  const ScopeId step = facts.step_around(cast.scope);
  const auto is_bookkeeping = [&](const Operation& user) {
    return step != 0 && facts.is_inside(user.scope, step) && facts.runs_on_every_pass(cast, step) &&
           !facts.runs_on_every_pass(user, step);
  };
  bool has_use = false;
  facts.follow(cast, [&](const Operation& user) {
    if (only_arranges(user)) return true;
    has_use = true;
    const std::optional<CastFate> fate = fate_at(facts, cast, user);
    if (fate && !is_bookkeeping(user)) first_uses.try_emplace(*fate, &user);
    return false;
  });
  if (first_uses.empty()) return {has_use ? CastFate::kNeeded : CastFate::kSpreads};
  const auto [fate, next] = *first_uses.begin();
  return {fate, fate != CastFate::kNeeded ? next : nullptr};
}

bool is_tensor_core_layer(const Facts& facts, const Operation& layer) {
  constexpr uint32_t kSmallestInnerSize = 16;
  const bool is_product =
      layer.layer() == torch::LayerKind::kLinear || layer.layer() == torch::LayerKind::kProduct;
  const uint32_t inner_size = layer.computation().in_size;
  const bool is_tiny = is_product && inner_size != 0 && inner_size < kSmallestInnerSize;
  return uses_tensor_cores(layer.layer()) && !is_tiny && facts.run().may_be_on_gpu(layer.result);
}

bool is_overflow_check(const BatchLoop& step, const Operation& wait) {
  const bool tests_gradients =
      wait.input.from_gradient &&
      (wait.input.is_finite_test || wait.use == ResultUse::kTestedForFiniteness);
  if (!tests_gradients) return false;
  // Without a scale, the same test is a debugging aid that need not run on every step.
  return llvm::any_of(step.operations, [&](const Operation* other) {
    const bool scales_gradient = other->input.from_gradient && other->result.is_scaled &&
                                 other->tick < wait.tick && !other->is_in_place &&
                                 other->input.role != TensorRole::kGradient;
    return other->kind == OpKind::kBackward ? other->input.is_scaled
                                            : scales_gradient || unscales_gradients(*other);
  });
}

bool rejects_bf16(const Operation& operation) {
  const bool needs_equal_dtypes =
      operation.has(torch::kRejectsBf16InPlace) || operation.detail.is<Indexing>();
  return operation.has(torch::kRejectsBf16) || torch::is_out_form(operation.name) ||
         (operation.is_in_place && needs_equal_dtypes);
}

bool unscales_gradients(const Operation& operation) {
  return operation.input.role == TensorRole::kGradient && operation.is_in_place &&
         operation.has(torch::kDivides | torch::kMultiplies | torch::kUnscales);
}

bool has_scaled_gradients(const BatchLoop& step, const Operation& operation) {
  bool is_scaled = false;
  for (const Operation* earlier : step.operations) {
    if (earlier == &operation) break;
    if (earlier->kind == OpKind::kBackward) is_scaled = earlier->input.is_scaled;
    if (unscales_gradients(*earlier)) is_scaled = false;
  }
  return is_scaled;
}

std::vector<LossScaler> find_loss_scalers(const Facts& facts, const BatchLoop& step) {
  const auto receiver_of = [&](const Operation& operation) {
    return facts.scope(std::max(call_around(facts, operation.scope), step.scope)).call().receiver;
  };
  std::vector<LossScaler> scalers;
  for (const Operation* backward : step.all(OpKind::kBackward)) {
    const ObjectId scaler =
        backward->input.is_scaled ? receiver_of(facts.operation(backward->input.origin)) : 0;
    if (scaler == 0) continue;
    const auto unscale = llvm::find_if(step.operations, [&](const Operation* operation) {
      return unscales_gradients(*operation) && receiver_of(*operation) == scaler;
    });
    if (unscale != step.operations.end()) scalers.push_back({scaler, *unscale});
  }
  return scalers;
}

std::string_view why_no_fp32_call(const Facts& facts, const BatchLoop& step) {
  if (llvm::any_of(step.operations, is_mixed_precision)) return "the step uses half precision";
  if (needs_full_precision(facts, step)) return "L-BFGS and higher derivatives need full precision";
  const auto is_on_gpu = [&](const Operation& layer) {
    return facts.run().may_be_on_gpu(layer.result);
  };
  return step.first_call_with(is_on_gpu) == nullptr
             ? "the step runs no model on a GPU"
             : "no layer that the tensor cores would speed up is known to run in fp32";
}

const ModelCall* first_fp32_call(const Facts& facts, const BatchLoop& step,
                                 bool with_convolutions) {
  if (llvm::any_of(step.operations, is_mixed_precision) || needs_full_precision(facts, step))
    return nullptr;
  // An agent acts and gathers targets with the model that it trains now and then, or in a loop
  // further in.
  llvm::DenseSet<ObjectId> trained;
  llvm::DenseSet<ObjectId> trained_further_in;
  for (const ModelCall& call : facts.model_calls()) {
    const ScopeId around = facts.step_around(call.scope);
    if (call.in_eval_mode || call.model == 0 || around == 0) continue;
    trained.insert(call.model);
    if (around != step.scope && facts.is_inside(around, step.scope))
      trained_further_in.insert(call.model);
  }
  const bool is_all_in_eval_mode =
      trained_further_in.empty() && llvm::all_of(step.model_calls, [](const ModelCall& call) {
        return call.model == 0 || call.in_eval_mode ||
               llvm::none_of(call.layers,
                             [](const Operation* layer) { return layer->has_weights; });
      });
  const auto only_acts = [&](const Operation& layer) {
    const Scope& inner = facts.scope(layer.scope);
    const CallScope& call =
        (inner.above.model_call != 0 ? facts.scope(inner.above.model_call) : inner).call();
    if (step.role != kTraining) return false;
    if (!call.in_eval_mode)
      return trained_further_in.contains(call.module) && !is_differentiated(facts, layer);
    // A search for an input runs a finished model in eval mode, and is no acting.
    return trained.contains(call.module) &&
           !(is_all_in_eval_mode && is_differentiated(facts, layer));
  };
  return step.first_call_with([&](const Operation& layer) {
    const bool runs_in_cudnn =
        is_convolution(layer.layer()) || layer.layer() == torch::LayerKind::kRecurrent;
    const Tensor& values = layer.has_weights ? layer.weights : layer.input;
    return is_tensor_core_layer(facts, layer) && values.dtype == Dtype::kFloat &&
           !values.is_unread && (with_convolutions || !runs_in_cudnn) && !only_acts(layer);
  });
}

}  // namespace trainlint::analysis
