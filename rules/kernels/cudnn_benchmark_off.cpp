#include "analyzer/analysis/facts/precision.h"
#include "rules/reporter.h"

namespace trainlint::rules {
namespace {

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
  return kReported;
}

void check(Reporter& reporter) { reporter.judge_loops(judge); }

}  // namespace

Rule cudnn_benchmark_off() {
  return {.name = "cudnn-benchmark-off",
          .level = Level::kAdvice,
          .category = Category::kKernels,
          .roles = kTraining,
          .summary = "A conv step never sets cuDNN's benchmark mode",
          .check = check};
}

}  // namespace trainlint::rules
