#include "analyzer/analysis/facts/overlap.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"

namespace trainlint::analysis {
namespace {

bool is_pinned(const Tensor& tensor) { return tensor.pinning == Pinning::kPinned; }

/// Memory that was wrapped before the step may be pinned or managed, and be written out of sight:
///     cudaMallocManaged(&values, bytes);
///     auto input = torch::from_blob(values, {rows, columns}, torch::kCUDA);
///     for (...) { fill(values); train(input); cudaDeviceSynchronize(); }
bool reads_borrowed_memory(const Facts& facts, const BatchLoop& step, const Operation& operation) {
  const Tensor& input = operation.input;
  if (input.loan == 0) return false;
  return input.device == Device::kGpu ||
         (operation.kind == OpKind::kUpload && operation.wait == Wait::kNone &&
          !facts.is_inside(facts.run().loans[input.loan].scope, step.scope));
}

/// Where the step writes to pinned memory, by an operator or through a pointer.
std::optional<Site> find_pinned_write(const Facts& facts, const BatchLoop& step) {
  for (const Operation* operation : step.operations) {
    const bool fills = operation->kind == OpKind::kRawAccess || operation->is_in_place;
    if (fills && (is_pinned(operation->input) || is_pinned(operation->result)))
      return operation->site;
  }
  for (const PointerUse& use : facts.run().pointer_uses) {
    if (facts.is_inside(use.scope, step.scope) &&
        is_pinned(facts.run().accesses[use.access].tensor))
      return use.site;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Race> race_without_waits(const Facts& facts, const BatchLoop& step) {
  if (facts.run().uses_streams)
    return Race{"another stream may rely on the wait", facts.scope(step.scope).site};
  for (const Operation& copy : operations_in(facts, outermost_loop(facts, step.scope))) {
    if (copy.kind == OpKind::kDownload && copy.wait == Wait::kNone)
      return Race{"a copy that does not block may rely on the wait", copy.site};
  }
  for (const Operation* operation : step.operations) {
    if (reads_borrowed_memory(facts, step, *operation))
      return Race{"the host may write to a buffer that the GPU is still reading", operation->site};
  }
  const auto does_not_block = [](const Operation* copy) { return copy->wait == Wait::kNone; };
  if (std::ranges::none_of(step.all(OpKind::kUpload), does_not_block)) return std::nullopt;
  const std::optional<Site> write = find_pinned_write(facts, step);
  if (!write) return std::nullopt;
  return Race{"the host fills a buffer that an upload may still be reading", *write};
}

}  // namespace trainlint::analysis
