#include <fmt/format.h>
#include <llvm/ADT/STLExtras.h>

#include "rules/checks.h"

namespace trainlint::rules {

void repeat_before_matmul(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  const auto multiplies = [&](analysis::OpId id) {
    return facts.operation(id).name == "bmm" || facts.operation(id).name == "matmul";
  };
  for (const Operation& copy : facts.run().operations) {
    if (!copy.replicates_batch || !facts.run().may_be_on_gpu(copy.result)) continue;
    if (facts.users(copy).empty() || !llvm::all_of(facts.users(copy), multiplies)) continue;
    Finding& finding = reporter.report(
        copy, 0,
        fmt::format("'{}' replicates one matrix across the batch only to multiply it", copy.name),
        "use one plain product: 'torch::matmul(batch, matrix)' folds the batch into the rows");
    Reporter::note(finding, facts.operation(facts.users(copy).front()).site, "the product is here");
  }
}

}  // namespace trainlint::rules
