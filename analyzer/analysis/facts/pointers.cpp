#include "analyzer/analysis/facts/pointers.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/ir/queries.h"
#include "analyzer/torch/name_table.h"

namespace trainlint::analysis {
namespace {

using torch::ShapeRule;
using torch::Work;

/// Whether the result has its operand's channels, rows and columns in the same order.
bool keeps_planes(const Operation& operation) {
  if (operation.op == nullptr) return operation.kind == OpKind::kOther;
  const bool takes_sample = operation.op->shape == ShapeRule::kSqueeze ||
                            (operation.detail.is<Indexing>() && operation.does(Work::kView));
  return takes_sample || operation.does(Work::kCopy) || operation.op->shape == ShapeRule::kSame ||
         operation.op->shape == ShapeRule::kBroadcast;
}

}  // namespace

Birth seen_by_taker(const Facts& facts, const Access& access, const PointerUse& use) {
  const ScopeId function = call_around(facts, access.scope);
  Birth seen{use.site, use.scope};
  if (!facts.is_inside(use.scope, function)) return seen;
  for (ScopeId id = use.scope; id > function; id = facts.scope(id).parent) {
    if (facts.scope(id).is_call()) seen = {facts.scope(id).site, facts.scope(id).parent};
  }
  return seen;
}

bool is_within_statement(const Facts& facts, const Access& access, const PointerUse& use) {
  const ir::Node* statement = seen_by_taker(facts, access, use).site.statement;
  // A range-for keeps only its range alive, but a constructor's initializers have no statement.
  return statement == access.site.statement || statement == nullptr ||
         access.site.statement == nullptr;
}

bool is_in_callback(const Facts& facts, const Access& access, const PointerUse& use) {
  for (ScopeId id = use.scope; !facts.is_inside(access.scope, id); id = facts.scope(id).parent) {
    if (facts.scope(id).is_call() && !facts.scope(id).call().callee) return true;
  }
  return false;
}

bool asks_for_strides(const Access& access, const PointerUse& use) {
  const auto is_stride = [](const ir::Node& node) {
    return node.kind == ir::Kind::kMethodCall && torch::is_one_of(node.name, "stride strides");
  };
  return llvm::any_of(std::array{access.site.function, use.site.function},
                      [&](const ir::Function* function) {
                        return function != nullptr && ir::contains(function->body, is_stride);
                      });
}

bool holds_planes(const Facts& facts, const Tensor& tensor, int channels) {
  if (tensor.strides != Strides::kContiguous || tensor.size(-1).is(channels)) return false;
  if (tensor.size(-3).is(channels) && tensor.size(-1).constant()) return true;
  const Operation* source = &facts.operation(tensor.origin);
  while (keeps_planes(*source) && source->input.origin != 0 &&
         source->input.origin < source->result.origin) {
    source = &facts.operation(source->input.origin);
  }
  if (source->layer() == torch::LayerKind::kConv) return source->result.size(-3).is(channels);
  // A script that is given planes is taken to return planes.
  const Tensor& given = source->input;
  return source->layer() == torch::LayerKind::kScript && given.rank == 4 &&
         (given.size(1).is(1) || given.size(1).is(3)) && !given.size(-1).is(3);
}

const Access* later_host_read(const Facts& facts, const Operation& operation) {
  for (const PointerUse& use : facts.run().pointer_uses) {
    const Access& access = facts.run().accesses[use.access];
    if (use.kind == PointerUse::Kind::kHandOver || access.operation <= operation.result.origin ||
        access.site.function != operation.site.function)
      continue;
    const OpId origin = origin_past_views(facts, access.tensor.origin, operation.input.origin);
    if (origin != 0 && origin == operation.input.origin) return &access;
  }
  return nullptr;
}

}  // namespace trainlint::analysis
