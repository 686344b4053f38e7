#include "rules/fixes/aliasing.h"

#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/ir/queries.h"
#include "rules/fixes/hazards.h"

namespace trainlint::rules::fixes {
namespace {

/// Any older variable that is no number or tensor may be the buffer, point to it or capture it.
bool may_reach_buffer(const Site& use, const Site& blob) {
  if (use.node->kind != ir::Kind::kLocal || use.node->range.begin < blob.node->range.end)
    return false;
  const auto is_it = [&](const ir::Node& node) {
    return node.kind == ir::Kind::kLocal && node.slot() == use.node->slot();
  };
  if (ir::contains(blob.node->children[0], is_it)) return true;
  const ir::Type& type = type_of(use);
  const bool is_value = ir::is_number(type.kind) || ir::is_option(type.kind);
  if ((is_value && type.wrapper == ir::Wrapper::kNone) || holds_tensors(*use.unit, type))
    return false;
  return !ir::contains(blob.function->body, [&](const ir::Node& node) {
    return node.kind == ir::Kind::kDeclare && node.slot() == use.node->slot() &&
           node.range.begin >= blob.node->range.end;
  });
}

}  // namespace

void require_no_write_through_blob(const analysis::Facts& facts, const Site& blob) {
  withhold_at("the buffer may be used again, and be filled only then",
              find_in_function(blob, [&](const Site& use) { return may_reach_buffer(use, blob); }));
  for (const analysis::Operation& made : facts.run().operations) {
    if (made.site.node != blob.node) continue;
    if (made.result.needs_grad) withhold("a copy would be no leaf, and get no gradient", blob);
    withhold_at("the tensor is written to, which a copy would keep from the buffer",
                write_through(facts, made));
  }
}

Site write_through(const analysis::Facts& facts, const analysis::Operation& source) {
  llvm::DenseSet<analysis::OpId> aliases = {source.result.origin};
  Site write;
  facts.follow(source, [&](const analysis::Operation& user) {
    // The input of `copy_` is its source.
    const bool copies_into = user.op == torch::find_operator("copy_");
    const auto is_alias = [&](analysis::OpId id) { return aliases.contains(id); };
    // Where two paths have met, the user knows the tensor by the other path's origin.
    if (!is_alias(copies_into ? user.operands.back() : user.input.origin) &&
        llvm::any_of(user.operands, is_alias))
      return false;
    if (user.is_in_place || torch::is_out_form(user.name)) write = user.site;
    if (!user.does(torch::Work::kView) && !user.does(torch::Work::kCopy)) return false;
    aliases.insert(user.result.origin);
    return user.name != "clone";
  });
  return write;
}

}  // namespace trainlint::rules::fixes
