#include "analyzer/analysis/facts/invariants.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::Work;

/// `to` returns its own tensor where there is nothing to change.
bool may_alias_operand(const Operation& operation) {
  const bool copies = operation.kind == OpKind::kUpload || operation.kind == OpKind::kDownload;
  return operation.does(Work::kView) || (operation.does(Work::kCopy) && !copies);
}

bool is_overwritten(const Facts& facts, const Operation& source, Tick since) {
  llvm::SmallDenseSet<OpId> aliases = {source.result.origin};
  bool overwritten = false;
  facts.follow(source, [&](const Operation& user) {
    const OpId target = user.has(torch::kAssigns) ? user.operands.back() : user.operands.front();
    const bool writes =
        (user.is_in_place && aliases.contains(target)) || torch::is_out_form(user.name);
    // A pointer may be kept, and written through at any time.
    overwritten = overwritten || user.kind == OpKind::kRawAccess || user.kind == OpKind::kUnread ||
                  (writes && user.tick > since);
    return may_alias_operand(user) && aliases.insert(user.result.origin).second;
  });
  return overwritten;
}

/// Whether the tensor shares its elements with host memory or with one that is overwritten.
bool changes_in_place(const Facts& facts, const Operation& source, Tick since) {
  const Operation* owner = &source;
  while (may_alias_operand(*owner) && !owner->operands.empty()) {
    owner = &facts.operation(owner->operands.front());
  }
  return may_alias_operand(*owner) || owner->has(torch::kUninitialized) ||
         owner->kind == OpKind::kUnread || is_overwritten(facts, *owner, since);
}

bool may_be_invariant(const Operation& operation) {
  const bool computes = operation.op != nullptr || operation.kind == OpKind::kOther;
  return computes && operation.site.node != nullptr && !operation.is_in_place &&
         !operation.has(torch::kRandom | torch::kUninitialized) && !operation.has_weights &&
         !operation.result.needs_grad && !operation.input.is_carried &&
         operation.layer() != torch::LayerKind::kBatchNorm &&
         (operation.tensor_count != 0 || operation.does(Work::kFactory)) &&
         operation.operands.size() == operation.tensor_count;
}

class InvariantSearch {
 public:
  InvariantSearch(const Facts& facts, const BatchLoop& step)
      : facts_(facts), step_(step), begin_(facts.scope(step.scope).begin) {}

  Invariants run() && {
    for (const Operation* operation : step_.operations) {
      if (!may_be_invariant(*operation)) continue;
      Steadiness steadiness = of_operands(*operation);
      if (steadiness != Steadiness::kVaries) {
        steadiness = std::max(steadiness, of_arguments(*operation));
      }
      if (steadiness != Steadiness::kVaries && !is_overwritten(facts_, *operation, begin_)) {
        found_[operation] = steadiness;
      }
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] Steadiness of_operands(const Operation& operation) const {
    Steadiness worst = Steadiness::kSteady;
    for (const OpId id : operation.operands) {
      const Operation& source = facts_.operation(id);
      if (source.tick < begin_) {
        if (changes_in_place(facts_, source, begin_)) return Steadiness::kVaries;
        continue;
      }
      // After a branch, the operand may as well be what the other arm left.
      if (!facts_.is_unconditional(source.scope, operation.scope)) return Steadiness::kVaries;
      worst = std::max(worst, found_.lookup_or(&source, Steadiness::kVaries));
    }
    return worst;
  }

  Steadiness of_arguments(const Operation& operation) {
    if (!values_) values_.emplace(facts_, step_.scope);
    const auto is_older = [&](OpId id) { return facts_.operation(id).tick < begin_; };
    const bool has_older_operand = llvm::any_of(operation.operands, is_older);
    Steadiness worst = Steadiness::kSteady;
    for (const ir::Node& argument : operation.site.node->children) {
      Site site = operation.site;
      site.node = &argument;
      const ir::Type& type = site.unit->types[argument.type];
      // An older tensor may be another one on each pass, as `batches[i]` is.
      const bool is_judged = type.kind == ir::TypeKind::kTensor
                                 ? !has_older_operand
                                 : operation.computation().has_fixed_arguments;
      if (!is_judged) worst = std::max(worst, values_->of(site, operation.scope));
    }
    return worst;
  }

  const Facts& facts_;
  const BatchLoop& step_;
  Tick begin_;
  std::optional<LoopValues> values_;
  Invariants found_;
};

}  // namespace

Invariants invariant_operations(const Facts& facts, const BatchLoop& step) {
  return InvariantSearch(facts, step).run();
}

bool is_periodic(const Facts& facts, const Invariants& invariants, const Operation& operation) {
  llvm::SmallVector<const Operation*> open = {&operation};
  llvm::SmallDenseSet<OpId> seen;
  while (!open.empty()) {
    const Operation* next = open.pop_back_val();
    if (!invariants.contains(next)) continue;
    if (torch::is_one_of(next->name, "sin cos")) return true;
    for (const OpId id : next->operands) {
      if (seen.insert(id).second) open.push_back(&facts.operation(id));
    }
  }
  return false;
}

Site where_size_varies(const Facts& facts, const BatchLoop& step, const ModelCall& call) {
  const LoopValues values(facts, step.scope);
  for (const Operation* source = &facts.operation(call.layers.front()->input.origin);
       source->tick > facts.scope(step.scope).begin;
       source = &facts.operation(source->input.origin)) {
    if (source->name == "pad_sequence") return source->site;
    const bool resizes = source->name == "interpolate" || source->name.starts_with("upsample");
    const std::vector<ir::Node>& arguments = source->site.node->children;
    const bool makes = source->does(Work::kFactory) &&
                       source->op->shape == torch::ShapeRule::kGivenSizes &&
                       !source->has(torch::kUninitialized);
    if (!(resizes || makes) || arguments.empty()) continue;
    Site sizes = source->site;
    sizes.node = resizes ? &arguments.back() : &arguments.front();
    if (values.of(sizes, source->scope) == Steadiness::kVaries) return source->site;
  }
  return {};
}

}  // namespace trainlint::analysis
