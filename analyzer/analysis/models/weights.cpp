#include "analyzer/analysis/models/weights.h"

#include <llvm/ADT/DenseSet.h>

namespace trainlint::analysis {

std::vector<ObjectId> module_tree(Context& context, ObjectId root) {
  std::vector<ObjectId> tree = {root};
  llvm::SmallDenseSet<ObjectId> seen = {root};
  for (size_t next = 0; next < tree.size(); ++next) {
    for (const ObjectId child : context.heap.module(tree[next]).children) {
      if (seen.insert(child).second) tree.push_back(child);
    }
  }
  return tree;
}

void change_weights(Context& context, ObjectId root, llvm::function_ref<void(Tensor&)> change) {
  for (const ObjectId id : module_tree(context, root)) {
    const CellId cell = context.heap.module(id).weights;
    const Tensor before = *context.store.read(cell).as<Tensor>();
    Tensor after = before;
    change(after);
    if (after != before) context.store.write(cell, after);
  }
}

void change_weights(Context& context, ObjectId root, const Options& change) {
  Recorder& recorder = context.recorder;
  if (change.device) recorder.note_placement(*change.device);
  if (change.device || change.dtype || change.layout) {
    recorder.run().weight_changes.push_back(
        {recorder.site, recorder.scope(), recorder.tick(), change, module_tree(context, root)});
  }
  change_weights(context, root, [&](Tensor& weights) {
    weights.device = change.device.value_or(weights.device);
    weights.dtype = change.dtype.value_or(weights.dtype);
    weights.layout = change.layout.value_or(weights.layout);
    weights.needs_grad = change.requires_grad.value_or(weights.needs_grad);
  });
}

void look_after(Context& context, ObjectId id) {
  if (Module* module = context.heap[id].module()) module->is_looked_after = true;
}

void note_replaced(Context& context, const Value& holder, const Value& before, const Value& after) {
  const auto* own = before.as<Tensor>();
  const auto* given = after.as<Tensor>();
  if (own == nullptr || given == nullptr || own->owner == 0) return;
  if (given->owner != 0 && given->owner != own->owner) look_after(context, own->owner);
  if (!llvm::is_contained(holder.objects(), own->owner)) return;
  context.heap.module(own->owner).has_other_sizes = true;
  context.recorder.record({.kind = OpKind::kReplaceWeight,
                           .detail = OnObject{own->owner},
                           .input = *given,
                           .weights = *own},
                          Launch::kNone);
}

void note_stand_ins(Context& context, const Value& value) {
  for (const ObjectId root : value.objects()) {
    if (!context.heap[root].module() || context.heap.module(root).has_other_sizes) continue;
    for (const ObjectId id : module_tree(context, root))
      context.heap.module(id).has_other_sizes = true;
  }
}

Tensor parameters_of(Context& context, ObjectId id) {
  Tensor parameters = *context.store.read(context.heap.module(id).weights).as<Tensor>();
  // A module that only holds others may have moved them one by one.
  for (const ObjectId child : context.heap.module(id).children) {
    const Tensor& theirs = *context.store.read(context.heap.module(child).weights).as<Tensor>();
    if (theirs.device == Device::kGpu) parameters.device = Device::kGpu;
  }
  parameters.role = TensorRole::kParameter;
  parameters.owner = id;
  return parameters;
}

}  // namespace trainlint::analysis
