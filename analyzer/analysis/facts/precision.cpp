#include "analyzer/analysis/facts/precision.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::CastPolicy;
using torch::Work;

bool does(const Operation& operation, Work work) {
  return operation.op != nullptr && operation.op->work == work;
}

/// Visits what is computed from `source`, going on past each operation that `passes`.
template <typename Passes>
void follow(const Facts& facts, const Operation& source, const Passes& passes) {
  constexpr size_t kMostVisited = 64;
  llvm::SmallVector<const Operation*> open = {&source};
  llvm::SmallDenseSet<OpId> seen;
  for (size_t next = 0; next < open.size() && next < kMostVisited; ++next) {
    for (const OpId id : facts.users(*open[next])) {
      if (seen.insert(id).second && passes(facts.operation(id)))
        open.push_back(&facts.operation(id));
    }
  }
}

bool needs_full_precision(const Facts& facts, const Operation& cast) {
  bool needed = false;
  follow(facts, cast, [&](const Operation& user) {
    const bool is_softmax = user.name.ends_with("softmax");
    needed = needed || (does(user, Work::kReduction) && !is_softmax) ||
             user.kind == OpKind::kRawAccess || user.kind == OpKind::kUnread;
    return (does(user, Work::kView) || does(user, Work::kElementwise)) &&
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
  follow(facts, cast, [&](const Operation& user) {
    if (does(user, Work::kView)) return true;
    const CastPolicy policy = user.op != nullptr ? user.op->policy : CastPolicy::kNone;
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

bool is_overflow_check(const Facts& facts, const BatchLoop& step, const Operation& wait) {
  const bool tests_gradients =
      wait.input.from_gradient && (wait.input.is_finite_test || wait.value_tested_finite);
  if (!tests_gradients) return false;
  // Without a scale, the same test is a debugging aid that need not run on every step.
  return llvm::any_of(step.operations, [&](const Operation* other) {
    if (other->kind == OpKind::kBackward) return facts.operation(other->input.origin).name == "mul";
    return other->input.role == TensorRole::kGradient &&
           (torch::is_one_of(other->name, "div_ mul_") || other->name.starts_with("_amp_"));
  });
}

}  // namespace trainlint::analysis
