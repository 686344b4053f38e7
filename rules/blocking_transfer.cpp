#include "analyzer/analysis/facts/data_flow.h"
#include "rules/checks.h"
#include "rules/fixes/fixes.h"

namespace trainlint::rules {
namespace {

/// Constants, literals and the rows of a table are uploaded too, but they are no batch.
bool is_constant(const Facts& facts, const BatchLoop& step, const analysis::Tensor& tensor) {
  const Operation& source = facts.operation(tensor.origin);
  if (source.name == "tensor" || tensor.role != analysis::TensorRole::kData) return true;
  if (tensor.origin == 0 || tensor.is_carried) return false;
  if (source.tick < facts.scope(step.scope).begin) return true;
  return source.name == "operator[]" && tensor.element_of > step.scope &&
         !facts.scope(tensor.element_of).reaches_backward && is_constant(facts, step, source.input);
}

}  // namespace

void blocking_transfer(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  for (const BatchLoop& step : facts.steps()) {
    llvm::DenseSet<const Operation*> made_to_be_moved;
    for (const Operation* factory : step.operations)
      made_to_be_moved.insert_range(sole_uploads_of(facts, *factory));
    for (const Operation* upload : step.all(OpKind::kUpload)) {
      const analysis::Tensor& batch = upload->input;
      if (batch.device != torch::Device::kCpu || batch.rank == 0 ||
          made_to_be_moved.contains(upload))
        continue;
      if (is_constant(facts, step, batch)) continue;
      const bool blocks = upload->wait != Wait::kNone;
      if (!blocks && batch.pinning != analysis::Pinning::kPageable) continue;
      if (!facts.runs_on_every_pass(*upload, step.scope) || upload->is_in_place) continue;
      reporter.report(
          *upload, step.scope,
          blocks ? "this upload blocks the host on every step"
                 : "this upload is from pageable memory, so 'non_blocking' does not overlap it",
          "pin it and do not block: 'x.pin_memory().to(device, /*non_blocking=*/true)'");
      reporter.fix(fixes::pin_upload, *upload);
    }
  }
}

}  // namespace trainlint::rules
