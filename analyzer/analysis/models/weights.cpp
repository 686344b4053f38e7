#include "analyzer/analysis/models/weights.h"

#include <llvm/ADT/DenseSet.h>

namespace trainlint::analysis {

std::vector<ObjectId> module_tree(Context& context, ObjectId root) {
  std::vector<ObjectId> tree = {root};
  llvm::SmallDenseSet<ObjectId> seen = {root};
  for (size_t next = 0; next < tree.size(); ++next) {
    for (const ObjectId child : context.heap[tree[next]].children) {
      if (seen.insert(child).second) tree.push_back(child);
    }
  }
  return tree;
}

void change_weights(Context& context, ObjectId root, llvm::function_ref<void(Tensor&)> change) {
  for (const ObjectId id : module_tree(context, root)) {
    const CellId cell = context.heap[id].weights;
    const Tensor before = *context.store.read(cell).as<Tensor>();
    Tensor after = before;
    change(after);
    if (after != before) context.store.write(cell, after);
  }
}

void change_weights(Context& context, ObjectId root, const Options& change) {
  if (change.device) context.recorder.note_placement(*change.device);
  change_weights(context, root, [&](Tensor& weights) {
    weights.device = change.device.value_or(weights.device);
    weights.dtype = change.dtype.value_or(weights.dtype);
    weights.layout = change.layout.value_or(weights.layout);
    weights.needs_grad = change.requires_grad.value_or(weights.needs_grad);
  });
}

void note_replaced(Context& context, const Value& before, const Value& after) {
  const auto* own = before.as<Tensor>();
  const auto* given = after.as<Tensor>();
  if (own != nullptr && given != nullptr && given->owner != 0 && given->owner != own->owner) {
    context.heap[own->owner].is_looked_after = true;
  }
}

Tensor parameters_of(Context& context, ObjectId id) {
  Tensor parameters = *context.store.read(context.heap[id].weights).as<Tensor>();
  // A module that only holds others may have moved them one by one.
  for (const ObjectId child : context.heap[id].children) {
    const Tensor& theirs = *context.store.read(context.heap[child].weights).as<Tensor>();
    if (theirs.device == Device::kGpu) parameters.device = Device::kGpu;
  }
  parameters.role = TensorRole::kParameter;
  parameters.owner = id;
  return parameters;
}

}  // namespace trainlint::analysis
