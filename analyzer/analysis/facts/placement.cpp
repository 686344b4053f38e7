#include "analyzer/analysis/facts/placement.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"

namespace trainlint::analysis {
namespace {

struct Placement {
  Birth birth;
  Tick tick = 0;
};

bool is_open_branch(const Scope& scope) { return scope.is_branch() && !scope.is_certain(); }

/// Whether the arm that is taken instead of this one works on the device.
bool other_arm_uses(const Facts& facts, const Scope& arm, Device device) {
  const ScopeId other = arm.branch().other_arm;
  if (other == 0) return arm.branch().frequency.rate == Rate::kUnknown;  // a case of a `switch`
  for (const Operation& operation : operations_in(facts, other)) {
    if (!facts.is_inside(operation.scope, other)) break;
    if (operation.input.device == device || operation.result.device == device) return true;
  }
  return false;
}

std::optional<Placement> of_weights(const Facts& facts, const Tensor& weights, Tick tick) {
  const Run& run = facts.run();
  const auto moves = [](const WeightChange& change) { return change.change.device.has_value(); };
  for (const WeightChange& change : llvm::reverse(run.weight_changes)) {
    if (change.tick > tick || !moves(change) || !llvm::is_contained(change.modules, weights.owner))
      continue;
    if (change.change.device != weights.device) return std::nullopt;
    // Loading a checkpoint brings the weights to the device that they were saved from.
    if (weights.device == Device::kGpu) return Placement{{change.site, change.scope}, change.tick};
    break;
  }
  const auto may_move = [](const Operation& other) {
    return other.kind == OpKind::kLoadModel || other.kind == OpKind::kResetState;
  };
  // A move that went to another module may have been meant for this one, through a call that was
  // not followed.
  if (weights.device != Device::kCpu || run.entry.is_library ||
      llvm::any_of(run.weight_changes, moves) || llvm::any_of(run.operations, may_move)) {
    return std::nullopt;
  }
  return Placement{run.births[weights.owner]};
}

bool sets_device(const Operation& operation) {
  return operation.kind == OpKind::kUpload || operation.kind == OpKind::kDownload ||
         operation.does(torch::Work::kFactory) ||
         (operation.does(torch::Work::kLike) && operation.input.device != operation.result.device);
}

std::optional<Placement> trace(const Facts& facts, const Tensor& start, ScopeId user, Tick tick) {
  const Device device = start.device;
  const Device other = device == Device::kGpu ? Device::kCpu : Device::kGpu;
  for (const Tensor* tensor = &start; !tensor->is_unread;) {
    if (tensor->owner != 0) return of_weights(facts, *tensor, tick);
    const Operation& source = facts.operation(tensor->origin);
    if (source.kind == OpKind::kMakeLoader && device == Device::kCpu)
      return Placement{{source.site, source.scope}, source.tick};
    if (tensor->origin == 0 || source.result.device != device) break;
    for (ScopeId id = source.scope; !facts.is_inside(user, id); id = facts.scope(id).parent) {
      if (is_open_branch(facts.scope(id)) && other_arm_uses(facts, facts.scope(id), other))
        return std::nullopt;
    }
    if (sets_device(source)) return Placement{{source.site, source.scope}, source.tick};
    if (source.op == nullptr ||
        (source.op->name.empty() && source.layer() == torch::LayerKind::kNone)) {
      if (source.kind != OpKind::kOther && source.kind != OpKind::kCast) break;
    }
    tick = source.tick;
    // The weights decide, since a layer throws unless its input is where they are.
    const Tensor* next =
        source.has_weights && source.weights.device == device ? &source.weights : &source.input;
    if (next->device != device || (next->owner == 0 && next->origin >= tensor->origin)) break;
    tensor = next;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Birth> proven_placement(const Facts& facts, const Tensor& tensor, ScopeId user,
                                      Tick tick) {
  const std::optional<Placement> placement =
      tensor.device != Device::kUnknown ? trace(facts, tensor, user, tick) : std::nullopt;
  if (!placement) return std::nullopt;
  // The flag that chose the GPU may be the one that keeps the user from it:
  //   model->to(device);
  //   if (use_gpu) y = model(x.cuda()); else y = model(x);
  const bool is_conditional = !facts.is_unconditional(placement->birth.scope, user);
  for (ScopeId id = user; tensor.device == Device::kGpu && facts.scope(id).begin > placement->tick;
       id = facts.scope(id).parent) {
    const Scope& arm = facts.scope(id);
    if (is_open_branch(arm) && (is_conditional || other_arm_uses(facts, arm, Device::kGpu)))
      return std::nullopt;
  }
  return placement->birth;
}

}  // namespace trainlint::analysis
