// The rules about fast paths that a step leaves unused.

#include <torch/torch.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <vector>

#include "comparison.h"
#include "trainlint_remedies.h"
#include "workloads.h"

namespace {

void optimizer_and_graph(Trainer trainer, std::string_view workload) {
  trainlint::FusedAdam fused(trainer.model->parameters(), 1e-4);
  compare_times({"unfused-optimizer", workload}, trainer.stepping(), [&] {
    trainer.backward(trainer.loss());
    fused.step();
  });
  compare_times({"missing-cuda-graph", workload}, trainer.stepping(), [&] {
    const Precision precision(trainer.dtype);
    trainer.update(trainer.loss_of(trainlint::graphed(trainer.model)(trainer.input)));
  });
}

void moving_average(Trainer trainer, std::string_view workload) {
  const std::vector<torch::Tensor> live = trainer.model->parameters();
  std::vector<torch::Tensor> average;
  average.reserve(live.size());
  for (const torch::Tensor& parameter : live) average.push_back(parameter.detach().clone());
  compare_times(
      {"per-parameter-loop", workload},
      [&] {
        trainer.step();
        const torch::NoGradGuard no_grad;
        for (size_t i = 0; i < live.size(); ++i) average[i].mul_(0.999).add_(live[i], 0.001);
      },
      [&] {
        trainer.step();
        trainlint::update_moving_average(average, live, 0.999);
      });
}

void causal_attention(int64_t length, std::string_view workload) {
  length = sized(length);
  const torch::Tensor x = torch::randn({sized(16), sized(12), length, 64}, device())
                              .to(torch::kBFloat16)
                              .requires_grad_();
  const torch::Tensor future = torch::ones({length, length}, device()).triu(1).to(torch::kBool);
  compare_times(
      {"hand-written-attention", workload},
      [&] {
        const torch::Tensor scores = x.matmul(x.transpose(-2, -1)) / std::sqrt(64.0);
        const float never = -std::numeric_limits<float>::infinity();
        scores.masked_fill(future, never).softmax(-1).matmul(x).sum().backward();
      },
      [&] { torch::scaled_dot_product_attention(x, x, x, future.logical_not()).sum().backward(); });
}

}  // namespace

int main() {
  return run_all({
      [] { optimizer_and_graph(small_mlp(), "small MLP"); },
      [] { optimizer_and_graph(conv_net(), "conv net"); },
      [] { moving_average(small_mlp(), "small MLP"); },
      [] { causal_attention(1024, "one causal layer, 1,024 tokens"); },
      [] { causal_attention(64, "one causal layer, 64 tokens"); },
  });
}
