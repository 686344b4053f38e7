#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include <string>

#include "analyzer/analysis/facts/calls.h"
#include "rules/fixes/aliasing.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::Loan;
using torch::Dtype;
using torch::Element;
using namespace fixes;

/// As the end of `torch::k...`.
std::string name_of(const Element& element) {
  if (element.dtype == Dtype::kBool) return "Bool";
  if (element.dtype == Dtype::kBf16) return "BFloat16";
  if (element.dtype != Dtype::kInteger) return fmt::format("Float{}", 8 * element.bytes);
  return element.bytes == 1 ? "UInt8" : fmt::format("Int{}", 8 * element.bytes);
}

/// The program goes on with the dtype that it had, so the values are converted to it.
void name_dtype(Editor& editor, const Loan& loan) {
  editor.describe("Read the buffer as what it holds, and convert it", Changes::kState);
  const Site& site = loan.site;
  if (site.node->children.size() != 2)
    withhold("the dtype is given, so either it or the buffer may be what is meant", site);
  for (const Loan& other : editor.facts().run().loans) {
    if (other.site.node != nullptr && position_of(other.site) == position_of(site) &&
        other.in_buffer != loan.in_buffer) {
      withhold("other buffers that reach this call hold another type", site);
    }
  }
  if (loan.in_buffer.dtype == Dtype::kInteger)
    withhold("integers may be meant as labels or as numbers", site);
  require_no_write_through_blob(editor.facts(), site);
  const uint32_t closing = site.node->range.end - 1;
  editor.replace(site, closing, closing + 1,
                 fmt::format(", torch::k{}).to(torch::kFloat)", name_of(loan.in_buffer)));
}

Silence judge(Reporter& reporter, const Loan& loan) {
  const Facts& facts = reporter.facts();
  if (!loan.in_buffer.is_known()) return "the buffer holds bytes, or its type is unknown";
  if (!loan.in_tensor.is_known()) return "the dtype is unknown";
  if (loan.in_buffer == loan.in_tensor) return "the types agree";
  if (loan.in_buffer.bytes == loan.in_tensor.bytes && loan.in_tensor.bytes <= 2)
    return "half precision and truth values are often kept in integers";
  const ir::Function* function = loan.site.function;
  const bool is_generic =
      function != nullptr && (function->is_pattern || function->signature.starts_with('<') ||
                              function->owner.ends_with('>'));
  if (is_generic && !facts.is_unconditional(loan.scope, call_around(facts, loan.scope)))
    return "a template may test its element type first";
  reporter.report(
      loan.site, loan.scope, 0,
      fmt::format("the buffer holds {0}, but 'from_blob' reads it as {1}{2}",
                  name_of(loan.in_buffer), name_of(loan.in_tensor),
                  loan.has_default_dtype ? ", its default" : ""),
      fmt::format("pass 'torch::k{}', and convert the tensor afterwards with 'to' if need be",
                  name_of(loan.in_buffer)));
  reporter.fix(name_dtype, loan);
  return kReported;
}

void check(Reporter& reporter) {
  for (const Loan& loan : llvm::drop_begin(reporter.facts().run().loans))
    reporter.remark(loan.site, judge(reporter, loan));
}

}  // namespace

Rule from_blob_dtype() {
  return {.name = "from-blob-dtype",
          .level = Level::kError,
          .category = Category::kMemory,
          .roles = kAnywhere,
          .fix = FixKind::kUnsafe,
          .summary = "A buffer's element type is not the dtype that from_blob is given",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
