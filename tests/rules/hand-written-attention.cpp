// RUN: %check{hand-written-attention}

//--- main.cpp
#include <torch/torch.h>
namespace nn = torch::nn;
namespace F = torch::nn::functional;
using torch::Tensor;

struct Model : nn::Module {
  nn::Linear mix = register_module("mix", nn::Linear(8, 8));
  nn::Dropout drop = register_module("drop", nn::Dropout(0.1));
  Tensor experts = register_parameter("experts", torch::eye(8));
  Tensor kept;

  Tensor usual(const Tensor& x, const Tensor& mask) {
    Tensor scores = x.matmul(mix(x).transpose(-2, -1)) / std::sqrt(8.0);
    if (mask.defined()) scores = scores.masked_fill(mask == 0, -1e9);
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice: this attention is spelled out
    scores = F::softmax(scores, F::SoftmaxFuncOptions(-1));
    scores = drop(scores);
    return scores.matmul(x);
  }
  Tensor scaled_first(const Tensor& x, const Tensor& bias) {
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice:
    return torch::bmm((bias + torch::bmm(x * 0.3, x.transpose(1, 2))).softmax(2), x);
  }
  Tensor by_einsum(const Tensor& x) {
    // CHECK: main.cpp:[[@LINE+1]]:{{.*}} advice:
    const Tensor weights = (torch::einsum("bid,bjd->bij", {x, x}) * 0.3).softmax(-1);
    return torch::einsum("bij,bjd->bid", {weights, x});
  }
  Tensor scores_of(const Tensor& x) { return x.matmul(x.transpose(-2, -1)) * 0.3; }

  Tensor stored(const Tensor& x) {
    kept = scores_of(x).softmax(-1);
    return kept.matmul(x);
  }
  std::tuple<Tensor, Tensor> returned(const Tensor& x) {
    Tensor weights = scores_of(x).softmax(-1);
    Tensor output = weights.matmul(x);
    return std::make_tuple(output, weights);
  }
  Tensor penalized(const Tensor& x) {
    Tensor weights = scores_of(x).softmax(-1);
    return weights.matmul(x) + weights.square().mean();
  }
  Tensor over_queries(const Tensor& x) { return scores_of(x).softmax(-2).matmul(x); }
  Tensor gated(const Tensor& x) { return (x.matmul(experts) * 0.5).softmax(-1).matmul(experts); }
  Tensor contrasted(const Tensor& x) { return scores_of(x).softmax(-1).log(); }
};

Tensor on_host(const Tensor& x) { return (x.matmul(x.t()) / 2).softmax(-1).matmul(x); }

int main(int count, char**) {
  Model model;
  model.to(torch::kCUDA);
  for (int step = 0; step < 100; ++step) {
    Tensor x = torch::randn({4, 8, 8}, torch::kCUDA);
    x = model.usual(x, count > 1 ? torch::ones({8, 8}, torch::kCUDA) : Tensor());
    x = model.by_einsum(model.scaled_first(x, torch::zeros({8, 8}, torch::kCUDA)));
    x = model.penalized(std::get<0>(model.returned(model.stored(x))));
    model.contrasted(model.gated(model.over_queries(x))).mean().backward();
  }
  on_host(torch::randn({8, 8}));
}
