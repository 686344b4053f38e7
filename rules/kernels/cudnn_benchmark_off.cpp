#include "analyzer/analysis/facts/invariants.h"
#include "analyzer/analysis/facts/precision.h"
#include "rules/fixes/settings.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

void benchmark_kernels(fixes::Editor& editor, const BatchLoop& step, const ModelCall& call) {
  editor.describe("Let cuDNN time its convolution kernels", Changes::kRounding);
  fixes::withhold_at("the input's size may change between steps, and each size is timed anew",
                     where_size_varies(editor.facts(), step, call));
  fixes::set_at_start(editor, step, "at::globalContext().setBenchmarkCuDNN(true);");
}

Silence judge(Reporter& reporter, const BatchLoop& step) {
  const Facts& facts = reporter.facts();
  if (facts.run().sets_cudnn_mode) return "the program sets cuDNN's mode";
  if (facts.run().entry.is_library) return "an unseen caller may set cuDNN's mode";
  const ModelCall* call = step.first_call_with([&](const Operation& layer) {
    return is_tensor_core_layer(facts, layer) && is_convolution(layer.layer());
  });
  if (call == nullptr) return "the step runs no convolution on a GPU";
  reporter.report(*call, "cuDNN picks this model's convolution kernels without timing them",
                  "if the shapes are fixed, call "
                  "'at::globalContext().setBenchmarkCuDNN(true);' at start-up");
  reporter.fix(benchmark_kernels, step, *call);
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_loops(judge); }

}  // namespace

Rule cudnn_benchmark_off() {
  return {.name = "cudnn-benchmark-off",
          .level = Level::kAdvice,
          .category = Category::kKernels,
          .roles = kTraining,
          .fix = FixKind::kUnsafe,
          .summary = "A conv step never sets cuDNN's benchmark mode",
          .check = check};
}

}  // namespace trainlint::rules
