#include "analyzer/analysis/facts/data_flow.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"

namespace trainlint::analysis {

using torch::Work;

OpId origin_past_views(const Facts& facts, OpId origin, OpId earliest) {
  while (origin > earliest && facts.operation(origin).does(Work::kView) &&
         facts.operation(origin).input.origin < origin) {
    origin = facts.operation(origin).input.origin;
  }
  return origin;
}

llvm::SmallVector<const Operation*, 2> sole_uploads_of(const Facts& facts,
                                                       const Operation& factory) {
  llvm::SmallVector<const Operation*, 2> uploads;
  const bool holds_host_data = factory.has(torch::kFromValues | torch::kUninitialized);
  if (!(factory.does(Work::kFactory) || factory.does(Work::kLike)) ||
      factory.result.device != Device::kCpu || holds_host_data || factory.result.is_empty ||
      factory.computation().has_generator) {
    return uploads;
  }
  bool has_other_use = false;
  facts.follow(factory, [&](const Operation& user) {
    if (user.kind == OpKind::kUpload) {
      uploads.push_back(&user);
      return false;
    }
    const bool only_reshapes =
        !user.is_in_place && (user.kind == OpKind::kCast || user.does(Work::kView) ||
                              (user.does(Work::kElementwise) && user.tensor_count == 1));
    has_other_use = has_other_use || !only_reshapes || facts.users(user).empty();
    return only_reshapes;
  });
  if (has_other_use) uploads.clear();
  return uploads;
}

bool keeps_graph(const Operation& operation) { return operation.result.needs_grad; }

bool is_differentiated(const Facts& facts, const Operation& source) {
  const auto may_differentiate = [](const Operation& user) {
    return user.kind == OpKind::kBackward || user.kind == OpKind::kGrad ||
           user.kind == OpKind::kUnread;
  };
  return facts.reaches(source, may_differentiate, keeps_graph);
}

bool is_graph_used(const Facts& facts, const ModelCall& call) {
  const Operation& last = *call.layers.back();
  if (is_differentiated(facts, last)) return true;
  if (call.loop == 0 && facts.users(last).empty()) return false;
  // The result is not followed through everything, so any later backward pass nearby may be its.
  const ScopeId nearby = call.loop != 0 ? call.loop : call.scope;
  return llvm::any_of(operations_in(facts, nearby), [&](const Operation& later) {
    return (later.kind == OpKind::kBackward || later.kind == OpKind::kGrad) &&
           later.tick > last.tick && facts.is_inside(later.scope, nearby) &&
           facts.step_around(later.scope) == 0;
  });
}

bool feeds_only_norm(const Facts& facts, const Operation& layer) {
  return !facts.users(layer).empty() && llvm::all_of(facts.users(layer), [&](OpId id) {
    const Operation& user = facts.operation(id);
    return (user.layer() == torch::LayerKind::kBatchNorm ||
            user.layer() == torch::LayerKind::kInstanceNorm) &&
           facts.is_unconditional(user.scope, layer.scope);
  });
}

llvm::DenseSet<OpId> reads_of_sizes(const Facts& facts) {
  llvm::DenseSet<OpId> reads;
  for (const Operation& operation : facts.run().operations) {
    const bool is_new = operation.does(Work::kFactory) || operation.does(Work::kLike);
    if (is_new ? !operation.has(torch::kTakesValues) : operation.does(Work::kView))
      reads.insert(operation.computation().read_by);
  }
  reads.erase(0);
  return reads;
}

llvm::DenseSet<const ir::Function*> functions_on_host_data(const Facts& facts) {
  llvm::DenseSet<const ir::Function*> functions;
  for (const Operation& access : facts.run().operations) {
    if (access.has(torch::kHostAccessor) && access.input.device == Device::kGpu) {
      functions.insert(access.site.function);
    }
  }
  return functions;
}

bool feeds_another_layer(const Facts& facts, const Operation& layer) {
  return facts.reaches(
      layer,
      [](const Operation& user) { return uses_tensor_cores(user.layer()) && user.has_weights; },
      [](const Operation&) { return true; });
}

}  // namespace trainlint::analysis
