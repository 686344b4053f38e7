// RUN: %check{shape-mismatch}
//--- a_digits.cpp
#include <torch/torch.h>
namespace nn = torch::nn;
struct Net : nn::Module {
  torch::Tensor forward(torch::Tensor x) {
    x = torch::max_pool2d(conv(x), 2);
    return head(x.view({x.size(0), -1}));  // CHECK: a_digits.cpp:[[@LINE]]:{{.*}} error: {{.*}}takes [..., 320], but is given [N, 1440]
  }
  nn::Conv2d conv = register_module("conv", nn::Conv2d(1, 10, 5));
  nn::Linear head = register_module("head", nn::Linear(320, 10));
};

int main() {
  Net net;
  auto loader = torch::data::make_data_loader(
      torch::data::datasets::MNIST("data").map(torch::data::transforms::Stack<>()), 8);
  for (auto& batch : *loader) net.forward(batch.data);
  torch::ones({4, 3}).mm(torch::ones({4, 3}));  // CHECK: a_digits.cpp:[[@LINE]]:{{.*}} error: {{.*}}[4, 3] cannot be multiplied by [4, 3]
  torch::ones({4, 3}).view({5, -1});  // CHECK: a_digits.cpp:[[@LINE]]:{{.*}} error: {{.*}}cannot be reshaped
  torch::stack({torch::ones({4}), torch::ones({3})});  // CHECK: a_digits.cpp:[[@LINE]]:{{.*}} error: {{.*}}cannot join [4] and [3]
  torch::ones({4, 3}) * torch::ones({4});  // CHECK: a_digits.cpp:[[@LINE]]:{{.*}} error: {{.*}}do not broadcast
}
//--- b_unsure.cpp
#include <torch/torch.h>
namespace nn = torch::nn;
void reshape_elsewhere(torch::Tensor& tensor);
void add_batch_axis(torch::Tensor handle) { handle.unsqueeze_(0); }

int main(int argc, char**) {
  const auto x = torch::ones({2, 8});
  nn::Sequential either;
  if (argc > 1) {
    either->push_back(nn::Linear(8, 16));
  } else {
    either->push_back(nn::Linear(8, 32));
  }
  either->forward(x);

  nn::Sequential halving;
  for (int i = 0; i < 3; ++i) halving->push_back(nn::MaxPool2d(2));
  halving->forward(torch::ones({1, 1, 16, 16})).view({1, 4});

  std::vector<nn::Linear> chain = {nn::Linear(8, 4), nn::Linear(4, 2)};
  auto y = x;
  for (size_t i = 0; i < chain.size(); ++i) y = chain[i](y);

  auto options = nn::Conv2dOptions(1, 1, 1);
  if (argc > 1) options.stride(2);
  nn::Conv2d(options)->forward(torch::ones({1, 1, 4, 4})).view({1, 16});

  auto changed = torch::ones({3});
  reshape_elsewhere(changed);
  auto shared = torch::ones({3});
  add_batch_axis(shared);
  torch::cat({x + changed, shared.expand({1, 3}).repeat({2, 1})}, 1);
  torch::cat({torch::ones({1, 3}), shared});

  const auto other = torch::ones({3, 8});
  if (x.sizes() == other.sizes()) x + other;
  if (x.size(0) == 3 || x.dim() == 3) x + other;
  torch::cat({torch::empty({0}), x});
  const auto chosen = argc > 2 ? torch::conv2d(x, torch::ones({1, 1, 3, 3})) : x.relu();
}
//--- recurrent.cpp
#include <torch/torch.h>
int main() {
  torch::nn::LSTM both_ways(torch::nn::LSTMOptions(8, 16).bidirectional(true));
  const auto [output, state] = both_ways(torch::ones({5, 2, 8}));
  torch::nn::Linear(32, 2)(output);
  torch::nn::Linear(16, 2)(std::get<0>(state));
  torch::nn::Linear(16, 2)(output);  // CHECK: recurrent.cpp:[[@LINE]]:{{.*}} error:
}
