#include "analyzer/analysis/facts/precision.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::CastPolicy;
using torch::Work;

bool needs_full_precision(const Facts& facts, const Operation& cast) {
  bool needed = false;
  facts.follow(cast, [&](const Operation& user) {
    const bool is_softmax = user.name.ends_with("softmax");
    needed = needed || (user.does(Work::kReduction) && !is_softmax) ||
             user.kind == OpKind::kRawAccess || user.kind == OpKind::kUnread;
    return (user.does(Work::kView) || user.does(Work::kElementwise)) &&
           user.result.dtype != Dtype::kBool;
  });
  return needed;
}

}  // namespace

CastUse follow_cast(const Facts& facts, const Operation& cast) {
  if (needs_full_precision(facts, cast)) return {CastFate::kNeeded};
  CastUse undone{CastFate::kUndone};
  CastUse spreads{CastFate::kSpreads};
  CastUse redundant{CastFate::kRedundant};
  bool leaves_autocast = false;
  facts.follow(cast, [&](const Operation& user) {
    if (user.does(Work::kView)) return true;
    const CastPolicy policy = user.policy();
    CastUse* use = &spreads;
    if (!user.modes.autocast || user.wait != Wait::kNone) {
      leaves_autocast = true;
      return false;
    }
    if (policy == CastPolicy::kLower ||
        (user.kind == OpKind::kCast && torch::is_half(user.result.dtype))) {
      use = &undone;
    } else if (policy == CastPolicy::kFp32 && cast.result.dtype == Dtype::kFloat) {
      use = &redundant;
    }
    if (use->next == nullptr) use->next = &user;
    return false;
  });
  // Code outside the region gets no cast from autocast, so it needs this one.
  if (leaves_autocast) return {CastFate::kNeeded};
  if (undone.next != nullptr) return undone;
  return redundant.next != nullptr && spreads.next == nullptr ? redundant : spreads;
}

bool is_tensor_core_layer(const Facts& facts, const Operation& layer) {
  constexpr uint32_t kSmallestInnerSize = 16;
  const bool is_product =
      layer.layer() == torch::LayerKind::kLinear || layer.layer() == torch::LayerKind::kProduct;
  const bool is_tiny = is_product && layer.in_size != 0 && layer.in_size < kSmallestInnerSize;
  return uses_tensor_cores(layer.layer()) && !is_tiny && facts.run().may_be_on_gpu(layer.result);
}

bool is_overflow_check(const BatchLoop& step, const Operation& wait) {
  const bool tests_gradients =
      wait.input.from_gradient && (wait.input.is_finite_test || wait.value_tested_finite);
  if (!tests_gradients) return false;
  // Without a scale, the same test is a debugging aid that need not run on every step.
  return llvm::any_of(step.operations, [](const Operation* other) {
    return other->kind == OpKind::kBackward ? other->input.is_scaled : unscales_gradients(*other);
  });
}

bool unscales_gradients(const Operation& operation) {
  return operation.input.role == TensorRole::kGradient &&
         (torch::is_one_of(operation.name, "div_ mul_ _foreach_div_ _foreach_mul_") ||
          operation.name.starts_with("_amp_"));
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
    return facts.scope(std::max(call_around(facts, operation.scope), step.scope)).receiver;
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

const ModelCall* first_fp32_call(const Facts& facts, const BatchLoop& step,
                                 bool with_convolutions) {
  const auto is_mixed_precision = [](const Operation* operation) {
    return operation->modes.autocast ||
           (uses_tensor_cores(operation->layer()) && torch::is_half(operation->weights.dtype));
  };
  if (llvm::any_of(step.operations, is_mixed_precision)) return nullptr;
  return step.first_call_with([&](const Operation& layer) {
    const Tensor& values = layer.has_weights ? layer.weights : layer.input;
    return is_tensor_core_layer(facts, layer) && values.dtype == Dtype::kFloat &&
           !values.is_unread && (with_convolutions || !is_convolution(layer.layer()));
  });
}

}  // namespace trainlint::analysis
