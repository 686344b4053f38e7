#include <fmt/format.h>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/pointers.h"
#include "rules/fixes/syntax.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::Access;
using analysis::PointerUse;
using namespace fixes;

void keep_tensor(Editor& editor, const Access& access) {
  editor.describe("Keep the tensor in a variable", Changes::kState);
  const Statement statement = editor.statement_of(access.site);
  const ir::Node& declaration = *statement.site.node;
  const auto is_access = [&](const ir::Node& value) {
    const ir::Node* inner = &as_written(value);
    while (inner->kind == ir::Kind::kCast) inner = &as_written(inner->children[0]);
    return inner == access.site.node;
  };
  // Then the tensor lives as long as the pointer's variable, and nothing is evaluated out of turn.
  if (declaration.kind != ir::Kind::kDeclare || declaration.has(ir::kStatic) ||
      statement.block == nullptr || !is_access(declaration.children[0])) {
    withhold("the pointer does not just initialize a local variable", access.site);
  }
  const Facts& facts = editor.facts();
  const Site block = moved_to(statement.site, *statement.block);
  for (const PointerUse& use : facts.run().pointer_uses) {
    const Access& taken = facts.run().accesses[use.access];
    if (taken.site.node != access.site.node) continue;
    const ScopeId call = call_around(facts, taken.scope);
    if (!facts.is_inside(use.scope, call) ||
        !lies_in(seen_from(facts, call, use.site, use.scope), block)) {
      withhold("the pointer is used after the block that would keep the tensor", use.site);
    }
  }
  const std::string object = editor.object_of(access.site);
  const std::string name = editor.new_name(access.site, declaration.name + "_tensor");
  const uint32_t begin = access.site.node->range.begin;
  editor.surround(statement, fmt::format("const auto {} = {};", name, object), "");
  editor.replace(access.site, begin, begin + object.size(), name);
}

Silence judge(Reporter& reporter, const Access& access, const PointerUse& use) {
  const Facts& facts = reporter.facts();
  if (!access.tensor.is_sole_owner) return "the memory may belong to a tensor that lives on";
  if (is_within_statement(facts, access, use)) return "the pointer is used within its statement";
  Finding& finding = reporter.report(
      access.site, access.scope, 0,
      "this points into a temporary tensor, whose memory is freed at the end of the statement",
      "keep the tensor in a variable for as long as the pointer is used");
  Reporter::note(finding, use.site, "the pointer is used here");
  if (facts.is_inside(use.scope, call_around(facts, access.scope)))
    reporter.fix(keep_tensor, access);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_pointer_uses(judge); }

}  // namespace

Rule dangling_data_ptr() {
  return {.name = "dangling-data-ptr",
          .level = Level::kError,
          .category = Category::kMemory,
          .roles = kAnywhere,
          .fix = FixKind::kUnsafe,
          .summary = "A pointer into a temporary tensor is used after its statement",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
