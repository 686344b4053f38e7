#include "analyzer/analysis/facts/precision.h"
#include "rules/checks.h"

namespace trainlint::rules {

void cudnn_benchmark_off(Reporter& reporter) {
  const Facts& facts = reporter.facts();
  if (facts.run().sets_cudnn_mode || facts.run().entry.is_library) return;
  const auto convolves = [&](const Operation& layer) {
    return is_tensor_core_layer(facts, layer) && is_convolution(layer.layer());
  };
  for (const BatchLoop& step : facts.steps()) {
    if (const ModelCall* call = step.first_call_with(convolves)) {
      reporter.report(*call, "cuDNN picks this model's convolution kernels without timing them",
                      "if the shapes are fixed, call "
                      "'at::globalContext().setBenchmarkCuDNN(true);' at start-up");
    }
  }
}

}  // namespace trainlint::rules
