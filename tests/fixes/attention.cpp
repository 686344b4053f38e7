// The fused call is stricter than the operators that it replaces.
// RUN: %fix{hand-written-attention}

// CHECK-LABEL: Tensor causal(
// CHECK: scaled_dot_product_attention
// CHECK-LABEL: Tensor causal_by_negation(
// CHECK: scaled_dot_product_attention
// CHECK-NOT: scaled_dot_product_attention
// CHECK: not fixed: a row that is masked whole
// CHECK: not fixed: the fused call takes no vector
// CHECK: not fixed: the mask is larger than the scores
// CHECK: not fixed: this needs a contiguous result
// CHECK: not fixed: the result is changed in place
// CHECK: fixed 2 findings

//--- main.cpp
#include "training.h"

Tensor ones() { return torch::ones({4, 4}, best_device()); }

Tensor causal(const Tensor& x) {
  auto scores = x.matmul(x.transpose(-2, -1)) / 8.0;
  scores = scores.masked_fill(ones().triu(1).to(torch::kBool), -1e9);
  return scores.softmax(-1).matmul(x).transpose(1, 2).contiguous().view({-1, 8});
}
Tensor causal_by_negation(const Tensor& x) {
  auto scores = x.matmul(x.transpose(-2, -1)) / 8.0;
  scores = scores.masked_fill(ones().tril() == 0, -1e9);
  return scores.softmax(-1).matmul(x);
}
Tensor first_row_masked(const Tensor& x) {
  auto scores = x.matmul(x.transpose(-2, -1)) / 8.0;
  scores = scores.masked_fill(ones().triu().to(torch::kBool), -1e9);
  return scores.softmax(-1).matmul(x);
}
Tensor expectation(const Tensor& x) {
  const auto bins = torch::ones({4}, best_device());
  auto scores = x.matmul(x.transpose(-2, -1)) / 8.0;
  return scores.softmax(-1).matmul(bins);
}
Tensor broadcast(const Tensor& x) {
  const auto bias = torch::ones({5, 2, 3, 4, 4}, best_device());
  auto scores = x.matmul(x.transpose(-2, -1)) / 8.0;
  scores = scores + bias;
  return scores.softmax(-1).matmul(x);
}
Tensor viewed(const Tensor& x) {
  auto scores = x.matmul(x.transpose(-2, -1)) / 8.0;
  auto y = scores.softmax(-1).matmul(x);
  return y.view({-1, 8});
}
Tensor added_to(const Tensor& x) {
  auto scores = x.matmul(x.transpose(-2, -1)) / 8.0;
  auto y = scores.softmax(-1).matmul(x);
  y += x;
  return y;
}

int main() {
  nn::Linear model(8, 8);
  auto optimizer = prepare(model);
  for (int step = 0; step < 2; ++step) {
    const auto x = model(torch::randn({2, 4, 3, 8}, best_device())).transpose(1, 2);
    update(optimizer, causal(x).sum() + causal_by_negation(x).sum() + first_row_masked(x).sum() +
                          expectation(x).sum() + broadcast(x).sum() + viewed(x).sum() +
                          added_to(x).sum());
  }
}
