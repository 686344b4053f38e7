// What is done only for an empty batch is rare, and its placeholders decide nothing.
// RUN: %check{sync-in-step,cpu-tensor-then-move}
//--- main.cpp
#include <torch/torch.h>
using torch::Tensor;

std::tuple<Tensor, Tensor> assign(const Tensor& scores, const Tensor& boxes) {
  if (boxes.size(0) == 0) return {torch::zeros_like(scores), torch::zeros_like(scores)};
  return {scores * 2, scores > 0};
}

Tensor gather(int count) {
  std::vector<Tensor> rows;
  for (int i = 0; i < count; ++i) rows.push_back(torch::tensor({i, i}));
  return rows.empty() ? torch::zeros({1, 2}) : torch::stack(rows);
}

std::vector<int64_t> read_sizes();

int main(int count, char**) {
  const std::vector<int64_t> sizes = read_sizes();
  const auto weight = torch::ones({8}, torch::device(torch::kCUDA).requires_grad(true));
  for (int step = 0; step < 9; ++step) {
    const Tensor boxes = gather(count).to(torch::kCUDA);
    const auto [scores, chosen] = assign(weight * 3, boxes);
    Tensor loss = scores.index({chosen}).sum();  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: indexing by a mask
    if (boxes.numel() > 0) {
      std::cout << loss.item<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: 'item'
    } else {
      loss = loss + torch::ones({}).to(torch::kCUDA);
    }
    if (torch::from_blob(&count, sizes, torch::kInt).dim() == 0) std::cout << loss.item<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} warning: 'item'
    (loss + torch::zeros({0, 4}).to(torch::kCUDA).sum()).backward();
  }
}
