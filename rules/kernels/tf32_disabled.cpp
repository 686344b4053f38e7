#include "analyzer/analysis/facts/data_flow.h"
#include "analyzer/analysis/facts/precision.h"
#include "rules/fixes/settings.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

/// The setting holds for the whole process, so all of its products must bear it.
void allow_tf32(fixes::Editor& editor, const BatchLoop& step) {
  const Facts& facts = editor.facts();
  editor.describe("Let fp32 matmuls use TF32", Changes::kPrecision);
  for (const Operation& operation : facts.run().operations) {
    const auto* made = operation.detail.as<analysis::NewOptimizer>();
    if ((made != nullptr && made->kind == torch::OptimizerKind::kLbfgs) ||
        (operation.kind == OpKind::kGrad && is_differentiated(facts, operation))) {
      fixes::withhold("the program also uses L-BFGS or higher derivatives", operation.site);
    }
    if (operation.layer() == LayerKind::kProduct && !operation.has_weights &&
        !operation.result.is_activation && !operation.result.needs_grad &&
        facts.scope(operation.scope).above.model_call == 0 &&
        facts.scope(operation.scope).call().module == 0 &&
        operation.input.dtype != torch::Dtype::kDouble &&
        facts.run().may_be_on_gpu(operation.result)) {
      fixes::withhold("a product outside the model would lose precision too", operation.site);
    }
  }
  fixes::set_at_start(editor, step, "at::globalContext().setAllowTF32CuBLAS(true);");
}

Silence judge(Reporter& reporter, const BatchLoop& step) {
  const Facts& facts = reporter.facts();
  if (facts.run().sets_matmul_tf32) return "the program sets TF32";
  if (facts.run().entry.is_library) return "an unseen caller may set TF32";
  const ModelCall* call = first_fp32_call(facts, step, /*with_convolutions=*/false);
  if (call == nullptr) return why_no_fp32_call(facts, step);
  reporter.report(*call, "this model's fp32 matmuls do not use the tensor cores",
                  "call 'at::globalContext().setAllowTF32CuBLAS(true);' at start-up");
  reporter.fix(allow_tf32, step);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_loops(judge); }

}  // namespace

Rule tf32_disabled() {
  return {.name = "tf32-disabled",
          .level = Level::kAdvice,
          .category = Category::kKernels,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "A step runs fp32 matmuls with TF32 left off",
          .check = check};
}

}  // namespace trainlint::rules
