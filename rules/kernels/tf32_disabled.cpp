#include "analyzer/analysis/facts/precision.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

Silence judge(Reporter& reporter, const BatchLoop& step) {
  const Facts& facts = reporter.facts();
  if (facts.run().sets_matmul_tf32) return "the program sets TF32";
  if (facts.run().entry.is_library) return "an unseen caller may set TF32";
  const ModelCall* call = first_fp32_call(facts, step, /*with_convolutions=*/false);
  if (call == nullptr) return why_no_fp32_call(facts, step);
  reporter.report(*call, "this model's fp32 matmuls do not use the tensor cores",
                  "call 'at::globalContext().setAllowTF32CuBLAS(true);' at start-up");
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_loops(judge); }

}  // namespace

Rule tf32_disabled() {
  return {.name = "tf32-disabled",
          .level = Level::kAdvice,
          .category = Category::kKernels,
          .roles = kTraining,
          .summary = "A step runs fp32 matmuls with TF32 left off",
          .check = check};
}

}  // namespace trainlint::rules
