#include "analyzer/analysis/facts/gradient_flow.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/data_flow.h"

namespace trainlint::analysis {
namespace {

using torch::Work;

bool adds_up(const Operation& operation) {
  return operation.has(torch::kAdds | torch::kSubtracts | torch::kJoins | torch::kAssigns);
}

/// Whether the result is a sum of its operands' elements, each times a factor that has no gradient.
bool is_linear(const Operation& operation) {
  return adds_up(operation) ||
         operation.has(torch::kMultiplies | torch::kDivides | torch::kSums | torch::kDuplicates) ||
         (operation.does(Work::kView) && !operation.has(torch::kDetaches)) ||
         operation.does(Work::kCopy);
}

}  // namespace

const Operation* graph_cut_before(const Facts& facts, const Operation& rebuild) {
  const OpId id =
      std::max(rebuild.computation().read_by, rebuild.detail.or_default<Indexing>().read_by);
  const Operation& read = facts.operation(id);
  const bool is_rebuild = rebuild.does(Work::kFactory) || rebuild.does(Work::kLike) ||
                          rebuild.has(torch::kFills | torch::kAdds) ||
                          rebuild.detail.is<Indexing>();
  const bool takes_only_sizes = (rebuild.does(Work::kFactory) || rebuild.does(Work::kLike)) &&
                                !rebuild.has(torch::kTakesValues);
  const bool had_graph =
      read.input.needs_grad && read.input.is_activation && read.modes.grad && rebuild.modes.grad;
  const bool gives_number = read.has(torch::kReadsElement) || read.does(Work::kRawAccess);
  if (id == 0 || !is_rebuild || takes_only_sizes || !had_graph || !gives_number) return nullptr;
  // A shift that is taken off and added again needs no gradient:
  //   const float top = x.max().item<float>();
  //   auto loss = (x - top).exp().sum().log() + top;
  const auto takes_it_off = [&](const Operation& other) {
    return other.has(torch::kSubtracts) && other.computation().read_by == id;
  };
  return rebuild.has(torch::kAdds) && llvm::any_of(facts.run().operations, takes_it_off) ? nullptr
                                                                                         : &read;
}

const Operation* backward_over_term(const Facts& facts, const Operation& term) {
  const auto has_graph = [&](OpId id) { return facts.operation(id).result.needs_grad; };
  llvm::DenseSet<OpId> derived = {term.result.origin};
  // What also holds terms with a gradient. Anything but adding them up makes this one a target.
  llvm::DenseSet<OpId> mixed;
  if (term.is_in_place || term.has(torch::kAdds)) mixed.insert(term.result.origin);
  const Operation* backward = nullptr;
  facts.follow(term, [&](const Operation& user) {
    if (user.kind == OpKind::kBackward && backward == nullptr) backward = &user;
    const auto is_own = [&](OpId id) { return derived.contains(id); };
    const bool meets_graph =
        (user.has_weights && !is_own(user.weights.origin)) ||
        llvm::any_of(user.operands, [&](OpId id) { return !is_own(id) && has_graph(id); });
    const bool has_unseen_operand =
        user.operands.size() < user.tensor_count && user.result.needs_grad;
    const bool is_mixed = llvm::any_of(user.operands, [&](OpId id) { return mixed.contains(id); });
    // Through a confluence, the term is among the operands under another origin.
    const bool is_stand_in = llvm::none_of(user.operands, is_own);
    const bool joins_graph =
        (meets_graph && !(is_stand_in && user.tensor_count == 1)) || has_unseen_operand;
    const bool goes_on =
        joins_graph ? adds_up(user)
                    : (is_mixed || is_stand_in ? is_linear(user)
                                               : user.op != nullptr && !user.has(torch::kDetaches));
    if (!goes_on || user.wait == Wait::kValue) return false;
    derived.insert(user.result.origin);
    if (joins_graph || is_mixed || is_stand_in) mixed.insert(user.result.origin);
    return true;
  });
  // The gradient of a new leaf may be handed on:
  //   loss_of(leaf).backward();
  //   output.backward(leaf.grad());
  const auto hands_it_on = [&](const Operation& later) {
    return later.kind == OpKind::kBackward && later.tick > backward->tick && later.input.is_scaled;
  };
  return backward != nullptr && !mixed.contains(backward->input.origin) &&
                 llvm::any_of(facts.run().operations, hands_it_on)
             ? nullptr
             : backward;
}

const Operation* reduced_to_number(const Facts& facts, const Operation& source) {
  const Operation* reduction = nullptr;
  facts.follow(source, [&](const Operation& user) {
    const bool reduces = user.does(Work::kReduction) || user.layer() == torch::LayerKind::kLoss;
    if (reduces && user.result.rank == 0 && reduction == nullptr) reduction = &user;
    const bool flattens =
        user.does(Work::kView) && !user.detail.is<Indexing>() &&
        (user.op->shape == torch::ShapeRule::kReshape ||
         user.op->shape == torch::ShapeRule::kFlatten || user.op->shape == torch::ShapeRule::kSame);
    return flattens || user.does(Work::kCopy) ||
           (user.op != nullptr && user.op->shape == torch::ShapeRule::kBroadcast);
  });
  return reduction;
}

bool reads_decision(const Facts& facts, const Operation& read) {
  constexpr int kLongestChain = 32;
  const auto draws = [&](OpId id) {
    return facts.operation(id).has(torch::kRandom) && !facts.operation(id).does(Work::kLayer);
  };
  bool is_drawn = false;
  const Operation* source = &facts.operation(read.input.origin);
  for (int length = 0; length < kLongestChain && source->op != nullptr; ++length) {
    if (source->has_weights && source->does(Work::kLayer))
      return is_drawn || !is_differentiated(facts, *source);
    const bool measures =
        source->layer() == torch::LayerKind::kLoss || source->op->yields == torch::Yields::kMask ||
        (source->does(Work::kReduction) && !source->has(torch::kSelects | torch::kNormalizes));
    if (measures) return false;
    const auto* next = llvm::find_if(
        source->operands, [&](OpId id) { return facts.operation(id).result.is_activation; });
    if (next == source->operands.end()) return false;
    is_drawn = is_drawn || draws(source->result.origin) || llvm::any_of(source->operands, draws);
    source = &facts.operation(*next);
  }
  return false;
}

}  // namespace trainlint::analysis
