#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/pointers.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::Access;
using analysis::Loan;
using analysis::PointerUse;

Silence judge(Reporter& reporter, const Loan& loan) {
  if (loan.planar_channels == 0)
    return "it does not put the channels of an OpenCV matrix before its rows";
  reporter.report(
      loan.site, loan.scope, 0,
      fmt::format(
          "OpenCV keeps each pixel's channels together, but the sizes {} read them as whole planes",
          to_text(loan.shape)),
      "wrap it as '{rows, cols, channels}', and then call 'permute({2, 0, 1})'");
  return kReported;
}

Silence judge(Reporter& reporter, const Access& access, const PointerUse& use) {
  if (use.image_channels <= 1 || use.kind == PointerUse::Kind::kHandOver)
    return "it fills no matrix that is known to have several channels";
  if (!holds_planes(reporter.facts(), access.tensor, use.image_channels))
    return "the tensor is not known to hold channel planes";
  Finding& finding =
      reporter.report(use.site, use.scope, 0,
                      "the tensor holds one whole plane after another, but an OpenCV matrix keeps "
                      "each pixel's channels together",
                      "put the channels last first: 'image.permute({1, 2, 0}).contiguous()'");
  Reporter::note(finding, access.site, "the pointer is taken here");
  return kReported;
}

void check(Reporter& reporter) {
  const analysis::Run& run = reporter.facts().run();
  for (const Loan& loan : llvm::drop_begin(run.loans))
    reporter.remark(loan.site, judge(reporter, loan));
  for (const PointerUse& use : run.pointer_uses)
    reporter.remark(use.site, judge(reporter, run.accesses[use.access], use));
}

}  // namespace

Rule interleaved_image_as_planar() {
  return {.name = "interleaved-image-as-planar",
          .level = Level::kError,
          .category = Category::kMemory,
          .roles = kAnywhere,
          .summary = "An OpenCV image's interleaved channels are taken for planes, or the reverse",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
