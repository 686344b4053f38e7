#include "analyzer/analysis/facts/overlap.h"

#include <llvm/ADT/STLExtras.h>

#include "analyzer/analysis/facts/calls.h"
#include "analyzer/analysis/facts/data_flow.h"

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

bool does_not_block(const Operation* copy) { return copy->wait == Wait::kNone; }

/// Whether a write, made in `scope` and over by `done`, fills a new tensor before any upload
/// starts. The allocator hands out no block that a copy still reads.
///     auto batch = torch::empty({rows, columns}, pinned);
///     decode_into(batch.data_ptr<float>());
///     train(batch.to(device, /*non_blocking=*/true));
bool fills_new_tensor(const Facts& facts, const BatchLoop& step, const Tensor& target,
                      ScopeId scope, Tick done) {
  const Operation* made = &facts.operation(origin_past_views(facts, target.origin));
  const auto comes_later = [&](const Operation* upload) {
    return !does_not_block(upload) || upload->tick < made->tick ||
           (upload->tick > done && facts.is_inside(made->scope, facts.loop_around(upload->scope)));
  };
  return made->does(torch::Work::kFactory) && !target.is_carried && target.loan == 0 &&
         facts.is_inside(made->scope, step.scope) && facts.is_unconditional(made->scope, scope) &&
         std::ranges::all_of(step.all(OpKind::kUpload), comes_later);
}

/// Where the step writes to pinned memory that was there before, by an operator or a pointer.
std::optional<Site> find_pinned_write(const Facts& facts, const BatchLoop& step) {
  for (const Operation* operation : step.operations) {
    const bool fills = operation->kind == OpKind::kRawAccess || operation->is_in_place;
    if (fills && (is_pinned(operation->input) || is_pinned(operation->result)) &&
        (operation->has(torch::kAssigns) ||
         !fills_new_tensor(facts, step, operation->input, operation->scope, operation->tick)))
      return operation->site;
  }
  for (const PointerUse& use : facts.run().pointer_uses) {
    const Access& access = facts.run().accesses[use.access];
    const Tensor& target = access.tensor;
    if (!facts.is_inside(use.scope, step.scope) || !is_pinned(target)) continue;
    // The loop's trial pass records no operation, and the recorded one makes the access again.
    const auto repeats_it = [&](const Operation* later) {
      return later->site.node == access.site.node;
    };
    if (access.operation == 0 && llvm::any_of(step.operations, repeats_it)) continue;
    const Tick done = facts.scope(use.scope).end;
    if (done == 0 || !fills_new_tensor(facts, step, target, use.scope, done)) return use.site;
  }
  return std::nullopt;
}

}  // namespace

bool uploads_without_blocking(const BatchLoop& step) {
  return std::ranges::any_of(step.all(OpKind::kUpload), does_not_block);
}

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
  if (!uploads_without_blocking(step)) return std::nullopt;
  const std::optional<Site> write = find_pinned_write(facts, step);
  if (!write) return std::nullopt;
  return Race{"the host fills a buffer that an upload may still be reading", *write};
}

}  // namespace trainlint::analysis
