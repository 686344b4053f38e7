#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

bool replicates(const Operation& call) { return call.has(torch::kTiles | torch::kBroadcasts); }

/// Whether one matrix is copied or broadcast along a new batch dimension:
///     auto weights = matrix.unsqueeze(0).expand({batch, -1, -1});
///     auto y = torch::bmm(x, weights);
bool replicates_batch(const Facts& facts, const Operation& copy) {
  const llvm::ArrayRef<int64_t> sizes = copy.computation().numbers;
  if (copy.is_in_place || sizes.size() != 3 || sizes[0] == 1) return false;
  const Operation& source = facts.operation(copy.input.origin);
  const bool adds_axis = source.op != nullptr && source.op->shape == torch::ShapeRule::kNewAxis;
  if (adds_axis && !llvm::equal(source.computation().numbers, std::array{0})) return false;
  if (copy.has(torch::kTiles) && (sizes[1] != 1 || sizes[2] != 1)) return false;
  const analysis::Tensor& matrix = copy.input;
  if (matrix.rank == 3) return matrix.size(0).is(1) || adds_axis;
  return matrix.rank == 2 || adds_axis || matrix.role == analysis::TensorRole::kParameter;
}

Silence judge(Reporter& reporter, const Operation& copy) {
  const Facts& facts = reporter.facts();
  if (!replicates_batch(facts, copy)) return "it does not replicate one matrix across a batch";
  if (!facts.run().may_be_on_gpu(copy.result)) return kOnCpu;
  const auto multiplies = [&](analysis::OpId id) {
    return facts.operation(id).has(torch::kBatchedProduct);
  };
  if (facts.users(copy).empty() || !llvm::all_of(facts.users(copy), multiplies)) {
    return "its result does not go to products alone";
  }
  Finding& finding = reporter.report(
      copy, 0,
      fmt::format("'{}' replicates one matrix across the batch only to multiply it", copy.name),
      "use one plain product: 'torch::matmul(batch, matrix)' folds the batch into the rows");
  Reporter::note(finding, facts.operation(facts.users(copy).front()).site, "the product is here");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_operations(replicates, judge); }

}  // namespace

Rule repeat_before_matmul() {
  return {.name = "repeat-before-matmul",
          .level = Level::kWarning,
          .category = Category::kKernels,
          .roles = kAnywhere,
          .summary = "An operand is replicated across the batch only to be multiplied",
          .check = check};
}

}  // namespace trainlint::rules
