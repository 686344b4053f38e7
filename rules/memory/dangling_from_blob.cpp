#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <array>

#include "analyzer/ir/queries.h"
#include "rules/fixes/hazards.h"
#include "rules/fixes/syntax.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::Loan;
using namespace fixes;

void copy_buffer(Editor& editor, const Loan& loan) {
  editor.describe("Copy the buffer with 'clone()'", Changes::kState);
  if (loan.end.function != loan.site.function)
    withhold("the buffer belongs to another function, which may go on writing to it", loan.end);
  // The copy is taken at once, so it would miss what is written to the buffer later.
  const Site later = find_in_function(loan.site, [&](const Site& use) {
    const auto is_same = [&](const ir::Node& part) {
      return part.kind == ir::Kind::kLocal && part.slot() == use.node->slot();
    };
    return use.node->kind == ir::Kind::kLocal &&
           use.node->range.begin >= loan.site.node->range.end &&
           ir::contains(loan.site.node->children[0], is_same);
  });
  if (later.node != nullptr)
    withhold("the buffer is used again, and may be filled only then", later);
  editor.wrap(loan.site, "", ".clone()");
}

Silence judge(Reporter& reporter, const Loan& loan) {
  if (loan.use == Loan::LateUse::kNone)
    return "its buffer is not known to end before the tensor's last use";
  constexpr std::array kFates = {"", "returned", "stored", "used"};
  Finding& finding = reporter.report(
      loan.site, loan.scope, 0,
      fmt::format("'from_blob' does not copy, and this tensor is {} {} its buffer ends",
                  kFates.at(static_cast<size_t>(loan.use)),
                  loan.use == Loan::LateUse::kRead ? "after" : "although"),
      "give the tensor memory of its own: 'torch::from_blob(...).clone()'");
  Reporter::note(finding, loan.end, "the buffer lasts no longer than this");
  Reporter::note(finding, loan.late_use, "the tensor is used here");
  reporter.fix(copy_buffer, loan);
  return kReported;
}

void check(Reporter& reporter) {
  for (const Loan& loan : llvm::drop_begin(reporter.facts().run().loans))
    reporter.remark(loan.site, judge(reporter, loan));
}

}  // namespace

Rule dangling_from_blob() {
  return {.name = "dangling-from-blob",
          .level = Level::kError,
          .category = Category::kMemory,
          .roles = kAnywhere,
          .fix = FixKind::kUnsafe,
          .summary = "A tensor is used after the buffer under it has gone",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
