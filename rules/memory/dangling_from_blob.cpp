#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <array>

#include "rules/fixes/aliasing.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::Loan;
using namespace fixes;

void copy_buffer(Editor& editor, const Loan& loan) {
  editor.describe("Copy the buffer with 'clone()'", Changes::kState);
  if (loan.end.function != loan.site.function)
    withhold("the buffer belongs to another function, which may go on writing to it", loan.end);
  require_no_write_through_blob(editor.facts(), loan.site);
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
