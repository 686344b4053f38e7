// RUN: %check{dangling-data-ptr}
//--- main.cpp
#include <torch/torch.h>
#include <cstring>

float first(const float* values) { return values[0]; }

int main() {
  const auto scores = torch::rand({4, 4}, torch::kCUDA);
  const auto host = scores.cpu();
  float copy[16];
  const float* moved = scores.cpu().data_ptr<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  std::memcpy(copy, moved, sizeof(copy));
  auto doubled = (host * 2).view({16}).data_ptr<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  std::cout << doubled[1];
  auto packed = host.t().contiguous().data_ptr<float>();  // CHECK: main.cpp:[[@LINE]]:{{.*}} error:
  std::cout << std::vector<float>(packed, packed + 16).size();

  const float* same = host.cpu().contiguous().to(torch::kFloat).data_ptr<float>();
  std::cout << same[1] << first(scores.cpu().data_ptr<float>());
  std::memcpy(copy, scores.cpu().data_ptr<float>(), sizeof(copy));
  const float* unused = scores.cpu().data_ptr<float>();
  std::cout << (unused != nullptr);
}
