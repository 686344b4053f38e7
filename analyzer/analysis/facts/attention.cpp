#include "analyzer/analysis/facts/attention.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using ir::Kind;
using torch::is_one_of;
using torch::LayerKind;
using torch::Work;

bool only_rearranges(const Operation& operation) {
  return operation.does(Work::kView) || operation.kind == OpKind::kCast;
}

bool scales(const Operation& operation) {
  return operation.has(torch::kMultiplies | torch::kDivides);
}

bool masks(const Operation& operation) {
  return operation.has(torch::kAdds) ||
         is_one_of(operation.name, "masked_fill masked_fill_ where sub sub_");
}

bool is_product(const Operation& operation) {
  return operation.layer() == LayerKind::kProduct && !operation.has_weights;
}

bool is_over_last_axis(const Operation& softmax, const Operation& product) {
  if (softmax.computation().numbers.empty()) return true;
  const int64_t axis = softmax.computation().numbers.front();
  int8_t rank = softmax.input.rank;
  if (is_one_of(product.name, "bmm baddbmm")) rank = 3;
  if (product.name == "mm") rank = 2;
  return axis == -1 || (rank == Shape::kUnknownRank ? axis >= 2 : axis == rank - 1);
}

/// Extends the chain, which runs backwards, to the product that the scores come from.
bool find_scores(const Facts& facts, std::vector<const Operation*>& chain) {
  constexpr size_t kLongest = 10;
  if (chain.size() > kLongest) return false;
  for (const OpId id : chain.back()->operands) {
    const Operation& source = facts.operation(id);
    chain.push_back(&source);
    if (is_product(source)) return true;
    const bool may_lie_between = only_rearranges(source) || scales(source) || masks(source);
    if (may_lie_between && find_scores(facts, chain)) return true;
    chain.pop_back();
  }
  return false;
}

bool has_scaled_operand(const Facts& facts, const Operation& product) {
  return product.name == "baddbmm" || llvm::any_of(product.operands, [&](OpId id) {
           const Operation* source = &facts.operation(id);
           while (only_rearranges(*source)) source = &facts.operation(source->input.origin);
           return scales(*source);
         });
}

/// Finds uses of the weights that leave no operation behind, as in `return {output, weights};`.
class EscapeSearch {
 public:
  EscapeSearch(llvm::ArrayRef<const Operation*> chain, const Site& site)
      : chain_(chain), site_(site) {}

  bool run() {
    visit(site_.function->body);
    return escapes_;
  }

 private:
  [[nodiscard]] bool is_link(const ir::Node& node) const {
    const bool is_dropout_layer =
        node.kind == Kind::kMethodCall &&
        site_.unit->types[node.children[0].type].name.starts_with("torch::nn::Dropout");
    return is_dropout_layer ||
           llvm::any_of(chain_, [&](const Operation* link) { return link->site.node == &node; });
  }

  void store(const ir::Node& target, bool holds_weights) {
    const bool is_local = target.kind == Kind::kLocal || target.kind == Kind::kDeclare;
    const auto is_result_parameter = [&](const ir::Node& parameter) {
      return parameter.slot() == target.slot() && site_.unit->types[parameter.type].is_reference;
    };
    if (!is_local || llvm::any_of(site_.function->parameters, is_result_parameter)) {
      escapes_ = escapes_ || holds_weights;
    } else if (holds_weights) {
      holders_.push_back(target.slot());
    } else {
      llvm::erase(holders_, target.slot());
    }
  }

  /// Whether the node's value is the weights.
  bool visit(const ir::Node& node) {
    if (node.kind == Kind::kLocal) return llvm::is_contained(holders_, node.slot());
    if (node.kind == Kind::kAssign && node.name == "=") {
      store(node.children[0], visit(node.children[1]));
      return false;
    }
    bool is_given = false;
    for (const ir::Node& child : node.children) is_given = visit(child) || is_given;
    if (&node == site_.node) return true;
    if (node.kind == Kind::kDeclare) store(node, is_given);
    if (!is_given || node.kind == Kind::kDeclare || node.kind == Kind::kBlock ||
        &node == chain_.back()->site.node) {
      return false;
    }
    const bool holds_them = node.kind == Kind::kConstruct || node.kind == Kind::kList ||
                            node.kind == Kind::kConditional;
    if (is_link(node) || holds_them) return true;
    // A helper may return them to the function that holds the last product.
    const bool is_handed_on = (node.kind == Kind::kReturn || !node.signature.empty()) &&
                              chain_.back()->site.function != site_.function;
    const bool asks_about_them =
        node.kind == Kind::kMethodCall &&
        is_one_of(node.name, "size sizes dim dtype scalar_type device options");
    escapes_ = escapes_ || !(is_handed_on || asks_about_them);
    return false;
  }

  llvm::ArrayRef<const Operation*> chain_;
  const Site& site_;
  llvm::SmallVector<uint32_t, 2> holders_;
  bool escapes_ = false;
};

}  // namespace

bool is_softmax(const Operation& operation) { return operation.name == "softmax"; }

Attention attention_round(const Facts& facts, const Operation& softmax) {
  constexpr std::string_view kUsedOtherwise = "the weights are also used in another way";
  std::vector<const Operation*> chain = {&softmax};
  if (!find_scores(facts, chain)) return {.objection = "its input is no product of two tensors"};
  std::ranges::reverse(chain);
  const Operation& scores = *chain.front();
  if (!is_over_last_axis(softmax, scores)) return {.objection = "it is not over the last axis"};
  if (llvm::none_of(llvm::make_pointee_range(chain), scales) &&
      !has_scaled_operand(facts, scores)) {
    return {.objection = "the product is not scaled"};
  }
  do {
    const llvm::ArrayRef<OpId> users = facts.users(*chain.back());
    if (users.empty()) return {.objection = "no product takes the weights"};
    chain.push_back(&facts.operation(users.front()));
  } while (only_rearranges(*chain.back()) || chain.back()->layer() == LayerKind::kDropout);
  const Operation& mixed = *chain.back();
  const bool takes_weights_first =
      mixed.name == "einsum" || mixed.input.origin == chain[chain.size() - 2]->result.origin;
  if (mixed.layer() != LayerKind::kProduct || !takes_weights_first) {
    return {.objection =
                facts.users(softmax).size() > 1 ? kUsedOtherwise : "no product takes the weights"};
  }
  for (const Operation* link : llvm::drop_end(chain)) {
    const auto is_elsewhere = [&](OpId id) {
      const Operation& user = facts.operation(id);
      return !user.does(Work::kLike) && !llvm::is_contained(chain, &user);
    };
    if (llvm::any_of(facts.users(*link), is_elsewhere)) return {.objection = kUsedOtherwise};
  }
  if (softmax.site.function == nullptr || EscapeSearch(chain, softmax.site).run()) {
    return {.objection = "the weights are also returned or stored"};
  }
  return {std::move(chain)};
}

bool is_causal_mask(const Facts& facts, const Operation& masking) {
  if (masking.operands.size() < 2) return false;
  const Operation* source = &facts.operation(masking.operands[1]);
  bool is_negated = false;
  while (source->tensor_count == 1 && !is_one_of(source->name, "tril triu tril_ triu_")) {
    const llvm::ArrayRef<int64_t> numbers = source->computation().numbers;
    const bool is_with_zero = numbers.size() == 1 && numbers[0] == 0;
    if (is_one_of(source->name, "logical_not bitwise_not") ||
        (source->name == "eq" && is_with_zero) || (source->name == "ne" && !is_with_zero)) {
      is_negated = !is_negated;
    }
    source = &facts.operation(source->input.origin);
  }
  const llvm::ArrayRef<int64_t> offset = source->computation().numbers;
  if (source->tensor_count != 1 || (!offset.empty() && offset[0] < 0) ||
      !is_one_of(facts.operation(source->input.origin).name, "ones ones_like"))
    return false;
  // No row is masked whole if the diagonal is left.
  const bool has_diagonal = source->name.starts_with("tril") || offset.empty() || offset[0] == 0;
  return has_diagonal == is_negated;
}

}  // namespace trainlint::analysis
