#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/pointers.h"
#include "analyzer/torch/name_table.h"
#include "rules/fixes/syntax.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

using analysis::Access;
using analysis::PointerUse;
using namespace fixes;

void make_contiguous(Editor& editor, const Access& access, const PointerUse& use) {
  editor.describe("Take the pointer from a contiguous copy", Changes::kState);
  // The copy is a temporary, and writing to it would change nothing.
  const ir::Node* call = use.site.node;
  const bool is_copied_from =
      use.kind == PointerUse::Kind::kCopy && call->kind == ir::Kind::kCall &&
      torch::is_one_of(torch::leaf_of(call->name), "memcpy memmove") &&
      call->children.size() == 3 && lies_in(access.site, moved_to(use.site, call->children[1]));
  if (!is_copied_from) withhold("the pointer is not just the source of a 'memcpy'", use.site);
  const uint32_t end = access.site.node->range.begin + editor.object_of(access.site).size();
  editor.replace(access.site, end, end, ".contiguous()");
}

/// Code that copies a slice row by row may well step by the true pitch:
///     memcpy(row, left_half.data_ptr<float>() + r * width, bytes);
bool copies_from_offset(const Access& access, const PointerUse& use) {
  const ir::Node* call = use.site.node;
  if (use.kind != PointerUse::Kind::kCopy || call->children.size() != 3 ||
      !torch::is_one_of(torch::leaf_of(call->name), "memcpy memmove"))
    return false;
  const bool is_written_there = lies_in(access.site, use.site);
  return llvm::any_of(llvm::ArrayRef(call->children).take_front(2), [&](const ir::Node& pointer) {
    return (!is_written_there || lies_in(access.site, moved_to(use.site, pointer))) &&
           torch::is_one_of(as_written(pointer).name, "+ &");
  });
}

Silence judge(Reporter& reporter, const Access& access, const PointerUse& use,
              llvm::DenseSet<analysis::AccessId>& reported) {
  const Facts& facts = reporter.facts();
  if (access.is_accessor) return "an accessor follows the strides";
  if (!is_scattered(access.tensor, use.image_channels > 1))
    return "the tensor is not known to be out of order";
  if (use.kind == PointerUse::Kind::kFirstElement) return "the first element is in its place";
  if (use.kind == PointerUse::Kind::kUseImage) return "the matrix is judged where it is made";
  if (use.is_given_strides || asks_for_strides(access, use)) return "the code uses the strides";
  if (access.tensor.strides == analysis::Strides::kGapped && copies_from_offset(access, use))
    return "it copies a part at an offset, which may allow for the gaps";
  if (access.tensor.strides == analysis::Strides::kPermuted &&
      use.kind == PointerUse::Kind::kCopy &&
      torch::is_one_of(torch::leaf_of(use.site.node->name), "memset fill_n accumulate"))
    return "the order of the elements does not matter to it";
  // A library such as BLAS may be told that the matrix is transposed.
  if (use.kind == PointerUse::Kind::kHandOver && access.tensor.rank == 2 &&
      access.tensor.strides == analysis::Strides::kPermuted) {
    return "what is given the pointer may expect a column-major matrix";
  }
  if (!reported.insert(use.access).second) return "the pointer's first use is reported";
  const analysis::Birth place = seen_by_taker(facts, access, use);
  const std::string name = object_name(access.site, "tensor");
  Finding& finding = reporter.report(
      place.site, place.scope, 0,
      access.tensor.strides == analysis::Strides::kGapped
          ? "this takes a slice for a flat buffer, but its memory also holds what was left out"
          : "this takes a permuted tensor for a flat buffer, but its memory is still in the old "
            "order",
      fmt::format("put the elements in order first: '{0} = {0}.contiguous();'", name));
  Reporter::note(finding, access.site, "the pointer is taken here");
  const Operation* view = &facts.operation(access.tensor.origin);
  while (view->input.origin != 0 && view->input.strides == access.tensor.strides)
    view = &facts.operation(view->input.origin);
  Reporter::note(finding, view->site, "this changes only the strides");
  reporter.fix(make_contiguous, access, use);
  return kReported;
}

void check(Reporter& reporter) {
  const analysis::Run& run = reporter.facts().run();
  llvm::DenseSet<analysis::AccessId> reported;
  for (const PointerUse& use : run.pointer_uses)
    reporter.remark(use.site, judge(reporter, run.accesses[use.access], use, reported));
}

}  // namespace

Rule data_ptr_not_contiguous() {
  return {.name = "data-ptr-not-contiguous",
          .level = Level::kError,
          .category = Category::kMemory,
          .roles = kAnywhere,
          .fix = FixKind::kUnsafe,
          .summary = "A tensor that is not contiguous is read as a flat buffer",
          .check = check,
          .is_local = true};
}

}  // namespace trainlint::rules
