// A call after a downcast goes only to objects of that class.
// RUN: %check{sync-in-step}
//--- main.cpp
#include <torch/torch.h>

struct Block : torch::nn::Module {
  torch::Tensor forward(torch::Tensor x) { return x.cpu(); }  // CHECK: :[[@LINE]]:{{.*}} warning:
};

struct Gate : torch::nn::Module {
  torch::Tensor forward(torch::Tensor x) { return x.nonzero(); }
};

int main(int argc, char**) {
  torch::nn::ModuleList parts;
  parts->push_back(std::make_shared<Gate>());
  parts->push_back(std::make_shared<Block>());
  for (int step = 0; step < 9; ++step) {
    auto x = torch::ones({64, 256}, torch::kCUDA);
    x = parts[argc]->as<Block>()->forward(x);
    x.sum().backward();
  }
}
