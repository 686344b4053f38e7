#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"

namespace trainlint::rules {

void tf32_disabled(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  if (facts.run().sets_matmul_tf32 || facts.run().entry.is_library) return;
  for (const BatchLoop& step : facts.steps()) {
    if (const ModelCall* call = first_fp32_call(facts, step, /*with_convolutions=*/false)) {
      reporter.report(*call, "this model's fp32 matmuls do not use the tensor cores",
                      "call 'at::globalContext().setAllowTF32CuBLAS(true);' at start-up");
    }
  }
}

}  // namespace trainlint::rules
